#include "engine/record/expiry.h"
#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

void run_put(Invocation& invocation) {
  const std::optional<Expectation> expectation = Expectation::from(invocation.line);
  std::optional<std::chrono::seconds> ttl;
  if (const auto text = invocation.line.value("ttl")) ttl = as_usage([&] { return parse_ttl(*text); });
  const std::string value =
      invocation.line.arguments.size() > 1 ? invocation.line.arguments[1] : read_input(kValueBytesMax);
  const Key key = invocation.key(0);
  const auto edit_over = [&](const std::optional<Entry>& current) {
    Edit edit = put_over(current, key, value);
    if (ttl) set_ttl(edit.change, *ttl, wall_time());
    if (invocation.line.has("plain")) edit.change.encrypt = false;
    return edit;
  };
  if (expectation) {
    invocation.transact([&] {
      const Published published = invocation.local_store().find_published(key.uuid());
      Edit edit = edit_over(published.entry);
      edit.change.condition = expectation->require(invocation.local_store(), published, key);
      return std::vector{edit};
    });
  } else {
    Store& store = invocation.store();
    store.write({edit_over(store.find(key.uuid()))});
    invocation.finish_write({key});
  }
  invocation.report(key);
}

}  // namespace

Command put_command() {
  return {
      "put",
      "KEY [VALUE]",
      "Set a value",
      "Without VALUE it reads standard input. It returns once the write is in the repository, where conditions are\n"
      "decided.\n",
      Expectation::options({kJsonKeyOption,
                            kNoWaitOption,
                            {"ttl", "T", "expire this long after each write: 7d, 2w, 48h, or never"},
                            {"plain", nullptr, "don't encrypt it"}}),
      {"gitkv put greeting hello", "gitkv put users/ann.json < ann.json",
       "gitkv put locks/deploy \"$HOSTNAME\" --if-absent"},
      run_put};
}

}  // namespace gitkv::tools
