#include <fmt/core.h>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void print_json(const Key& key, const Purged& purged) {
  std::string sharing;
  for (const Key& other : purged.sharing) sharing += (sharing.empty() ? "" : ",") + JsonLine().key(other).object();
  JsonLine()
      .key(key)
      .number("versions", static_cast<int64_t>(purged.versions))
      .raw("sharing", "[" + sharing + "]")
      .raw("pruned", purged.pruned ? "true" : "false")
      .print();
}

void run_purge(Invocation& invocation) {
  Store& store = invocation.store();
  const Key key = invocation.key(0);
  const bool was_known = store.key_of(key.uuid()).has_value();
  const Purged purged = store.purge(key, invocation.patience_if_asked());
  invocation.await_mounts(now());
  if (!was_known && purged.versions == 0) throw NotSo("the store has nothing of " + key.display());
  if (invocation.wants_json()) return print_json(key, purged);

  print(fmt::format("Erased {} of {}\n", counted(purged.versions, "past version"), key.display()));
  if (store.find(key.uuid())) print("Not erased: its present value; `gitkv rm` it and purge again to erase that too\n");
  for (const Key& other : purged.sharing)
    print("Not erased: a value that " + other.display() + " has or had too; purge that key as well\n");
  if (!purged.pruned)
    print("Not erased: the unreachable objects on the host, which serves them by id until it collects them\n");
}

}  // namespace

Command purge_command() {
  return {
      "purge",
      "KEY",
      "Erase a key's past",
      "It erases every version but the present one, under the key's earlier names too, and can't be undone. It says\n"
      "what it could not erase.\n",
      {kJsonKeyOption},
      {"gitkv rm leaked.pem && gitkv purge leaked.pem"},
      run_purge};
}

}  // namespace gitkv::tools
