#pragma once

#include "engine/git/remote.h"
#include "engine/log/head.h"

namespace gitkv::log {

/// A repository has one of these while a store is being copied into it. It is a tag, lest it become the default branch.
constexpr const char* kArrivalRefPrefix = "refs/tags/gitkv-arriving-";

/// What a frozen store tells its writers; nothing if it isn't frozen.
std::optional<std::string> freeze_notice(const Head& head);
/// Throws that as Fault::unreachable.
void require_thawed(const Head& head);

/// Whether a repository in which no log was seen still has none. Throws Fault::unreachable if one is on its way, lest
/// half a copy be taken for an empty store, or for records that need a log.
bool lacks_log(git::Remote& remote, const Patience& patience);

}  // namespace gitkv::log
