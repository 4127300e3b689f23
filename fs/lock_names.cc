#include "fs/lock_names.h"

namespace gitkv::fs {

LockNames::Held LockNames::open(const Uuid& record) {
  Held& name = names_[record];
  if (!name) name = std::make_shared<Name>(Name{++last_number_, record});
  return name;
}

void LockNames::close(const Held& name) {
  const auto found = names_.find(name->record);
  const bool is_last_handle = name.use_count() == 2;
  if (found != names_.end() && found->second == name && is_last_handle) names_.erase(found);
}

void LockNames::rename(const Uuid& from, const Uuid& to) {
  auto moved = names_.extract(from);
  if (moved.empty()) return;
  moved.mapped()->record = to;
  names_[to] = std::move(moved.mapped());
}

}  // namespace gitkv::fs
