#include "fs/locks.h"

namespace gitkv::fs {
namespace {

using Type = RangeLock::Type;

bool overlap(const RangeLock& one, const RangeLock& other) {
  return one.record == other.record && one.by_flock == other.by_flock && one.first <= other.last &&
         other.first <= one.last;
}

}  // namespace

std::optional<RangeLock> Locks::test(const RangeLock& wanted) {
  const std::scoped_lock lock(mutex_);
  const RangeLock* found = conflict(wanted);
  return found != nullptr ? *found : std::optional<RangeLock>();
}

void Locks::set(const RangeLock& wanted, bool may_wait, const Patience& patience) {
  std::unique_lock lock(mutex_);
  // As in the kernel, `flock` gives up the old lock first, or two that upgrade would wait for each other for ever.
  if (wanted.by_flock && conflict(wanted) != nullptr) lift(wanted);
  // Even one that may not wait does so briefly: the lock in its way may be of a file that has just been closed.
  if (!(may_wait ? patience : Patience(kReleaseDelayMax)).await([&] { return conflict(wanted) == nullptr; }, &lock)) {
    throw may_wait ? Error(Fault::interrupted, "interrupted") : Error(Fault::would_block, "the lock is taken");
  }
  lift(wanted);
  if (wanted.type != Type::none) held_.push_back(wanted);
}

void Locks::release_owner(uint64_t record, uint64_t owner) {
  const std::scoped_lock lock(mutex_);
  lift({.record = record, .owner = owner});
}

void Locks::release_handle(HandleId handle) {
  const std::scoped_lock lock(mutex_);
  held_.remove_if([&](const RangeLock& held) { return held.handle == handle; });
}

const RangeLock* Locks::conflict(const RangeLock& wanted) const {
  if (wanted.type == Type::none) return nullptr;
  for (const RangeLock& held : held_) {
    const bool excludes = held.type == Type::exclusive || wanted.type == Type::exclusive;
    if (excludes && held.owner != wanted.owner && overlap(held, wanted)) return &held;
  }
  return nullptr;
}

void Locks::lift(const RangeLock& wanted) {
  for (auto held = held_.begin(); held != held_.end();) {
    if (held->owner != wanted.owner || !overlap(*held, wanted)) {
      ++held;
      continue;
    }
    if (held->first < wanted.first) held_.insert(held, *held)->last = wanted.first - 1;
    if (held->last > wanted.last) held_.insert(held, *held)->first = wanted.last + 1;
    held = held_.erase(held);
  }
}

}  // namespace gitkv::fs
