#include "engine/log/guards.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/log/slice.h"

namespace gitkv::log {

bool is_damage(const Error& error) {
  if (dynamic_cast<const git::Unfetchable*>(&error) != nullptr) return true;
  return error.fault() == Fault::damaged && !std::string_view(error.what()).ends_with("; upgrade gitkv");
}

void reading_log(const std::function<void()>& read) {
  try {
    read();
  } catch (Error& error) {
    if (is_damage(error) && dynamic_cast<const Diverged*>(&error) == nullptr &&
        !contains(error.what(), "`gitkv repair")) {
      const char* link = is_passing(error) ? "; if that lasts, " : "; ";
      error = Error(error.fault(), error.what() + std::string(link) + "`gitkv repair` can rebuild the log");
    }
    throw;
  }
}

std::optional<std::string> freeze_notice(const Head& head) {
  if (!head.frozen) return std::nullopt;
  return "the store is frozen, so writes wait: " + one_line(*head.frozen);
}

void require_thawed(const Head& head) {
  if (const std::optional<std::string> notice = freeze_notice(head)) throw Error(Fault::unreachable, *notice);
}

void require_not_replaced(const Head& shown, const Head& known) {
  if (shown.store != known.store || shown.revision >= known.revision ||
      !shown.frozen.value_or("").starts_with(kRotationOpening))
    return;
  throw Error(Fault::unreachable,
              "the store's address still leads to the repository that a rotation has replaced; try again later");
}

void require_no_arrival(const git::Refs& refs, const Address& address) {
  if (refs.contains(kLogRef) || refs.empty() || !refs.rbegin()->first.starts_with(kArrivalRefPrefix)) return;
  throw Error(Fault::unreachable, "a store is being copied to " + printable(address.text) +
                                      "; wait for that, or if it has stopped, run the same `gitkv copy` again");
}

bool lacks_log(git::Remote& remote, const Patience& patience) {
  const git::Refs refs = remote.list_refs({kLogRef, kArrivalRefPrefix}, patience);
  require_no_arrival(refs, remote.address());
  if (refs.contains(kLogRef) || !refs.contains(kAppliedRef)) return !refs.contains(kLogRef);
  // The first push may have landed in the middle of that listing.
  if (remote.list_refs({kLogRef}, patience).contains(kLogRef)) return false;
  throw Error(Fault::damaged, std::string("the store's log, ") + kLogRef +
                                  ", is missing; put that branch back, or rebuild it with `gitkv repair`");
}

}  // namespace gitkv::log
