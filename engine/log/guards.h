#pragma once

#include <functional>
#include "engine/base/error.h"
#include "engine/git/remote.h"
#include "engine/log/head.h"

namespace gitkv::log {

/// A repository has one of these while a store is being copied into it. It is a tag, lest it become the default branch.
constexpr const char* kArrivalRefPrefix = "refs/tags/gitkv-arriving-";
/// How a rotation's reason for a freeze starts.
constexpr std::string_view kRotationOpening = "rotation ";

/// These keep a log that was repaired, until a revision erases something.
constexpr const char* kDamagedRefPrefix = "refs/heads/gitkv-damaged-";

/// The time of a revision that a repair could not read. It is late, so the next revision's stands in for it.
constexpr Time kLostTime{std::chrono::seconds(9'000'000'000)};

/// Whether the error says that something is corrupt or missing: not out of reach, nor made by a later gitkv.
bool is_damage(const Error& error);
/// Runs `read`. If that finds the log damaged, its error also says how to go on.
void reading_log(const std::function<void()>& read);

/// What a frozen store tells its writers; nothing if it isn't frozen.
std::optional<std::string> freeze_notice(const Head& head);
/// Throws that as Fault::unreachable.
void require_thawed(const Head& head);
/// Throws Fault::unreachable if `shown` is from a rotation that we know to have ended. That is no rewound log: for a
/// while after the swap, a host may answer from the old repository.
void require_not_replaced(const Head& shown, const Head& known);

/// Throws Fault::unreachable if `refs` show a store that is still being copied.
void require_no_arrival(const git::Refs& refs, const Address& address);
/// Whether a repository in which no log was seen still has none. Throws Fault::unreachable if one is on its way, lest
/// half a copy be taken for an empty store, or for records that need a log. Throws Fault::damaged if it has been lost.
bool lacks_log(git::Remote& remote, const Patience& patience);

}  // namespace gitkv::log
