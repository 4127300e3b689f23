#include "mount-tools/serve/records.h"

#include <algorithm>

#include "engine/api/edits.h"
#include "engine/record/expiry.h"
#include "engine/record/properties.h"
#include "mount-tools/serve/preconditions.h"

namespace gitkv::serve {
namespace {

using namespace std::chrono_literals;

constexpr const char* kTypeXattr = "user.mime_type";

void mark(Change& change, const std::optional<Entry>& current, bool is_json) {
  if (is_json) {
    change.xattrs[kTypeXattr] = kJsonType;
  } else if (!current || !current->xattrs.contains(kTypeXattr) || is_marked_as_json(*current)) {
    change.xattrs[kTypeXattr] = std::nullopt;
  }
}

/// Nothing for the present.
std::optional<When> moment_asked(const Request& request) {
  const std::optional<std::string> text = request.parameter("timestamp");
  if (!text) return std::nullopt;
  const Time present = wall_time();
  const std::optional<uint64_t> seconds = parse_integer<uint64_t>(*text);
  if (seconds >= uint64_t{100'000'000'000})
    throw Refusal(Code::bad_request, "?timestamp is in seconds, not milliseconds; it may have a fraction");
  // A whole second includes its end.
  const When when = seconds ? to_time({static_cast<time_t>(*seconds), 999'000'000}) : parse_when(*text, present);
  // The store waits for a second that is under way to end, so that the answer stays true.
  const bool is_future = std::holds_alternative<Time>(when) && std::get<Time>(when) > present + 1s;
  return is_future ? std::optional<When>() : when;
}

/// The UUID tells it from any other 404.
Refusal no_such_key(const Key& key, std::optional<std::string_view> state = std::nullopt) {
  Headers headers{{"Gitkv-UUID", key.uuid().text()}};
  if (state) headers.emplace_back("Gitkv-State", *state);
  return {Code::not_found, "no such key: " + key.display(), headers};
}

/// For a key that isn't there: "queued" or "rejected" if so far it has been removed only on this machine.
std::optional<std::string_view> state_of_removal(Store& store, const Key& key) {
  const std::string_view state = store.state_of({Entry(key), true});
  return state == "published" ? std::optional<std::string_view>() : state;
}

Edit removal_of(const Key& key, const std::optional<Entry>& current) {
  Edit removal{Change(key, Change::Action::remove), std::nullopt};
  removal.change.base = Base::of(current);
  return removal;
}

}  // namespace

bool is_marked_as_json(const Entry& entry) {
  const auto type = entry.xattrs.find(kTypeXattr);
  return entry.kind == Kind::file && type != entry.xattrs.end() && type->second == kJsonType;
}

Headers headers_of(Store& store, const Record& record) {
  Headers headers{{"Gitkv-UUID", record.key.uuid().text()}};
  if (record.queued) {
    headers.emplace_back("Gitkv-State", store.state_of(record));
  } else {
    headers.emplace_back("Gitkv-Revision", std::to_string(record.revision.number));
  }
  if (record.expires) headers.emplace_back("Gitkv-Expires", day_text(*record.expires));
  if (record.ttl) headers.emplace_back("Gitkv-TTL", ttl_text(*record.ttl));
  return headers;
}

Records::Records(Store& store, Duration max_age)
    : store_(store),
      max_age_(max_age),
      refresh_([&store](const Patience& patience) { store.refresh(patience); }),
      publish_([&store](const Patience& patience) { store.publish(patience); }) {}

Key Records::key(const Request& request, std::string_view name) {
  if (request.flag("json-key")) return store_.bind(Key::from_json(name));
  if (const std::optional<Uuid> uuid = Uuid::parse(name)) {
    // Another machine may just have made it.
    if (!store_.key_of(*uuid)) request.only_reads() ? freshen_for_miss(request) : freshen_for_write(request);
    if (const std::optional<Key> known = store_.key_of(*uuid); known && known->space() == Key::Space::record)
      return *known;
  }
  return store_.bind(Key::from_string(name));
}

void Records::freshen(const Request& request) {
  const std::string directives = lowercase(request.header("Cache-Control").value_or(""));
  for (std::string_view directive : items_of(directives)) {
    const std::string_view name = take_until(directive, '=');
    if (name == "no-cache") freshen(request, 0s);
    if (name == "max-age") freshen(request, std::chrono::seconds(parse_integer<uint32_t>(directive).value_or(0)));
  }
}

void Records::freshen(const Request& request, Duration age) {
  if (const Duration past = wall_time() - store_.last_refresh(); past >= 0s && past < age) return;
  refresh_.await_run_after(request.arrived - age, request.patience);
}

void Records::freshen_for_miss(const Request& request) {
  freshen(request);
  freshen(request, max_age_);
}

void Records::freshen_for_write(const Request& request) {
  if (request.flag("no-wait")) return;
  try {
    refresh_.await_run_after(request.arrived, request.patience.within(3s));
  } catch (const Error&) {
    // It can be queued all the same.
  }
}

Catalog Records::catalog(const Request& request) {
  freshen(request);
  const std::optional<When> when = moment_asked(request);
  return when ? store_.at(store_.resolve(*when, request.patience), request.patience) : store_.present();
}

Record Records::find(const Request& request, const Key& key) {
  std::optional<Record> found = catalog(request).find(key.uuid());
  if (!found && !moment_asked(request)) {
    if (const auto state = state_of_removal(store_, key)) throw no_such_key(key, state);
    freshen_for_miss(request);
    found = store_.find(key.uuid());
  }
  if (!found) throw no_such_key(key);
  return std::move(*found);
}

Bytes Records::read(const Request& request, const Record& record) {
  request.reserve(record.value.size);
  return store_.read(record, request.patience);
}

Records::Written Records::put(const Request& request, const Key& key, std::string_view value, bool is_json) {
  std::optional<Entry> made;
  const Code code = write(request, key, [&](const std::optional<Entry>& current) {
    Edit edit = put_over(current, key, value);
    mark(edit.change, current, is_json);
    for (const char* name : kProperties) {
      if (const auto setting = request.parameter(name)) set_property(edit.change, name, setting, wall_time());
    }
    made = changed(current, edit.change, wall_time());
    return edit;
  });
  const std::optional<Record> found = store_.find(key.uuid());
  if (found && found->mtime == made->mtime) return {found->queued ? Code::accepted : Code::ok, *found, true};
  // Another write has followed. This one's own revision was no later than the last that is published.
  const std::optional<Entry> last = store_.find_published(key.uuid()).entry;
  made->published = last ? last->published : wall_time();
  return {code, {*made, code != Code::ok}, false};
}

Code Records::remove(const Request& request, const Key& key) {
  if (Preconditions(request).are_given()) {
    write_exactly(request, key, [&](const std::optional<Entry>& current) {
      if (!current) throw no_such_key(key);
      return removal_of(key, current);
    });
    return Code::ok;
  }
  freshen_for_write(request);
  std::optional<Record> current = store_.find(key.uuid());
  if (!current && !state_of_removal(store_, key)) {
    freshen_for_miss(request);
    current = store_.find(key.uuid());
  }
  if (current) {
    store_.write({removal_of(key, current)});
  } else if (!state_of_removal(store_, key)) {
    throw no_such_key(key);
  }
  // A request that is sent again shares the fate of the first.
  return await_publication(request, key);
}

Code Records::write(const Request& request, const Key& key, const Editor& edit_over) {
  if (Preconditions(request).are_given()) {
    write_exactly(request, key, edit_over);
    return Code::ok;
  }
  freshen_for_write(request);
  store_.write({edit_over(store_.find(key.uuid()))});
  return await_publication(request, key);
}

void Records::write_exactly(const Request& request, const Key& key, const Editor& edit_over) {
  if (request.flag("no-wait"))
    throw Refusal(Code::bad_request, "a condition is decided at the repository, so it can't go with ?no-wait");
  store_.transact(
      [&] {
        const Published published = store_.find_published(key.uuid());
        Preconditions(request).require(published.entry);
        Edit edit = edit_over(published.entry);
        edit.change.condition = published.unchanged;
        return std::vector{edit};
      },
      request.patience);
}

Code Records::await_publication(const Request& request, const Key& key) {
  store_.flush();
  if (request.flag("no-wait")) return Code::accepted;
  try {
    publish_.await_run_after(now(), request.patience);
  } catch (const Error&) {
    return Code::accepted;  // Upkeep goes on trying, and reports why.
  }
  std::vector<Rejection> ours = store_.rejections();
  std::erase_if(ours, [&](const Rejection& rejection) { return rejection.key != key; });
  throw_if_any(ours);
  return Code::ok;
}

}  // namespace gitkv::serve
