#include "mount-tools/serve/objects.h"

#include "engine/record/json_value.h"
#include "mount-tools/output.h"
#include "mount-tools/serve/json_text.h"

namespace gitkv::serve {
namespace {

/// About as many as exist at once while one is put into JSON.
constexpr uint64_t kCopiesOfValue = 4;

std::string object_of(const Record& record, std::string_view value, bool is_json) {
  tools::JsonLine line;
  line.raw("key", record.key.text());
  is_json ? line.raw("value", trim(value)) : line.bytes("value", value);
  const Time time = record.queued ? record.mtime : record.published;
  return line.number("timestamp", std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count()).object();
}

}  // namespace

Response get_object(Records& records, const Request& request, std::string_view name) {
  const Record record = records.find(request, records.key(request, name));
  request.reserve(kCopiesOfValue * record.value.size);
  const Bytes value = records.read(request, record);
  // A marked value may since have been overwritten with anything, through a mount.
  const bool is_json = is_marked_as_json(record) && is_json_but_no_string(*value);
  Response response = Response::json(object_of(record, *value, is_json));
  response.add(headers_of(records.store(), record));
  response.may_be_kept = !record.value.is_encrypted();
  return response;
}

Response post_object(Records& records, const Request& request) {
  const Member member = only_member(request.body);
  const bool is_json = !member.json.starts_with('"');
  const std::string text = is_json ? "" : json_unquote(member.json);
  const std::string_view value = is_json ? member.json : text;
  const Records::Written written = records.put(request, records.key(request, member.name), value, is_json);
  Response response = Response::json(object_of(written.record, value, is_json), written.code);
  if (written.stands) response.add(headers_of(records.store(), written.record));
  return response;
}

}  // namespace gitkv::serve
