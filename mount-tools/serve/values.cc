#include "mount-tools/serve/values.h"

#include <fmt/format.h>

#include "mount-tools/describe.h"
#include "mount-tools/serve/preconditions.h"

namespace gitkv::serve {
namespace {

constexpr size_t kPageRecords = 100;
constexpr size_t kPageRecordsMax = 1000;

bool says_json(const Request& request) {
  const std::string type = lowercase(request.header("Content-Type").value_or(""));
  return trim(type.substr(0, type.find(';'))) == kJsonType;
}

size_t page_size(const Request& request) {
  const std::optional<std::string> text = request.parameter("limit");
  const size_t size = text ? parse_integer<size_t>(*text).value_or(0) : kPageRecords;
  if (size >= 1 && size <= kPageRecordsMax) return size;
  throw Refusal(Code::bad_request, fmt::format("?limit is a number from 1 to {}", kPageRecordsMax));
}

/// A cursor is the UUID of the last key of a page: short, and no secret.
std::optional<Key> key_at_cursor(Store& store, const Request& request) {
  const std::string cursor = request.parameter("cursor").value_or("");
  if (cursor.empty()) return std::nullopt;
  const std::optional<Uuid> uuid = Uuid::parse(cursor);
  if (!uuid) throw Refusal(Code::bad_request, "?cursor must be the \"next\" of the page before");
  if (std::optional<Key> key = store.key_of(*uuid)) return key;
  throw Refusal(Code::gone, "the key at the cursor has been erased; start the scan again");
}

}  // namespace

Response get_value(Records& records, const Request& request, std::string_view name) {
  const Record record = records.find(request, records.key(request, name));
  Response response{.headers = headers_of(records.store(), record), .may_be_kept = !record.value.is_encrypted()};
  // Never a type that a browser would run or render.
  response.add({{"Content-Type", is_marked_as_json(record) ? kJsonType : "application/octet-stream"},
                {"ETag", etag_of(record)}});
  if (Preconditions(request).is_not_modified(record)) response.code = Code::not_modified;
  if (response.code == Code::not_modified || request.method == "HEAD") {
    response.size_left_out = record.value.content_size();
  } else {
    response.body = records.read(request, record);
  }
  return response;
}

Response put_value(Records& records, const Request& request, std::string_view name) {
  const Records::Written written = records.put(request, records.key(request, name), request.body, says_json(request));
  if (!written.stands) return Response::json(tools::JsonLine().key(written.record.key).object(), written.code);
  Response response = Response::json(tools::describe(records.store(), written.record).object(), written.code);
  response.add(headers_of(records.store(), written.record));
  response.add({{"ETag", etag_of(written.record)}});
  return response;
}

Response delete_value(Records& records, const Request& request, std::string_view name) {
  const Key key = records.key(request, name);
  const Code code = records.remove(request, key);
  return Response::json(tools::JsonLine().key(key).text("kind", kind_name(Kind::deleted)).object(), code);
}

Response scan(Records& records, const Request& request) {
  const size_t size = page_size(request);
  const Catalog catalog = records.catalog(request);
  const std::vector<Record> page =
      catalog.page(request.parameter("prefix").value_or(""), key_at_cursor(records.store(), request), size + 1);
  std::vector<std::string> described;
  for (size_t at = 0; at < std::min(size, page.size()); ++at)
    described.push_back(tools::describe(records.store(), page[at]).object());
  tools::JsonLine answer;
  answer.raw("records", fmt::format("[{}]", fmt::join(described, ",")));
  page.size() > size ? answer.text("next", page[size - 1].key.uuid().text()) : answer.raw("next", "null");
  return Response::json(answer.object());
}

}  // namespace gitkv::serve
