#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const std::optional<Expectation> expectation = Expectation::from(invocation.line);
  const std::string value =
      invocation.line.arguments.size() > 1 ? invocation.line.arguments[1] : read_input(kValueBytesMax);
  const Key key = invocation.key(0);
  if (expectation) {
    Store& store = invocation.local_store();
    invocation.transact([&] {
      Edit edit = put_over(store.find_published(key.uuid()), key, value);
      edit.change.condition = expectation->require(store, key);
      return std::vector{edit};
    });
  } else {
    Store& store = invocation.store();
    store.write({put_over(store.find(key.uuid()), key, value)});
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
      Expectation::options({kJsonKeyOption, kNoWaitOption}),
      {"gitkv put greeting hello", "gitkv put users/ann.json < ann.json",
       "gitkv put locks/deploy \"$HOSTNAME\" --if-absent"},
      run};
}

}  // namespace gitkv::tools
