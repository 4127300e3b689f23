#include "engine/log/guards.h"

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::log {

std::optional<std::string> freeze_notice(const Head& head) {
  if (!head.frozen) return std::nullopt;
  return "the store is frozen, so writes wait: " + one_line(*head.frozen);
}

void require_thawed(const Head& head) {
  if (const std::optional<std::string> notice = freeze_notice(head)) throw Error(Fault::unreachable, *notice);
}

bool lacks_log(git::Remote& remote, const Patience& patience) {
  const git::Refs refs = remote.list_refs({kLogRef, kArrivalRefPrefix}, patience);
  if (refs.contains(kLogRef)) return false;
  if (refs.empty() || !refs.rbegin()->first.starts_with(kArrivalRefPrefix)) return true;
  throw Error(Fault::unreachable, "a store is being copied to " + printable(remote.address().text) +
                                      "; wait for that, or if it has stopped, run the same `gitkv copy` again");
}

}  // namespace gitkv::log
