#include "engine/record/expiry.h"
#include "engine/record/properties.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

/// `users/` names a directory, and `/` the top one.
Change change_for(Invocation& invocation) {
  const std::string& text = invocation.line.arguments[0];
  if (invocation.line.has("json-key") || !text.ends_with('/')) return Change(invocation.record(0).key);
  Change change(invocation.store().bind(Key::directory(std::string_view(text).substr(0, text.size() - 1))));
  if (!invocation.store().find(change.key.uuid())) {
    change.action = Change::Action::replace;
    change.mtime = wall_time();
  }
  return change;
}

void run_set(Invocation& invocation) {
  Change change = change_for(invocation);
  if (change.key.space() == Key::Space::conflict)
    throw Error(Fault::not_permitted, "a conflict's loser can't be changed");
  for (size_t at = 1; at < invocation.line.arguments.size(); ++at) {
    std::string_view value = invocation.line.arguments[at];
    if (!contains(value, "="))
      throw UsageError("a setting is NAME=VALUE, such as ttl=7d; not \"" + one_line(value) + "\"");
    const std::string_view name = take_until(value, '=');
    as_usage([&] { set_property(change, name, std::string(value), wall_time()); });
  }
  invocation.store().write({{change, std::nullopt}});
  invocation.finish_write({change.key});
  if (change.key.space() == Key::Space::record) invocation.report(change.key);
}

}  // namespace

Command set_command() {
  return {
      "set",
      "KEY|PREFIX/ SETTING...",
      "Set a record's expiry or encryption",
      R"(  ttl=7d|2w|48h|never    starts now, and again at each write; on PREFIX/, the default for new keys beneath it
  expires=2027-03-01     the last UTC day on which the record exists
  encrypt=on|off         on also erases the key's plaintext versions; on PREFIX/, the default for new keys
)",
      {kJsonKeyOption, kNoWaitOption},
      {"gitkv set token expires=2027-03-01", "gitkv set sessions/ ttl=7d", "gitkv set public/ encrypt=off"},
      run_set};
}

}  // namespace gitkv::tools
