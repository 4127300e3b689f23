#include "engine/move/destination.h"

#include <algorithm>
#include <tuple>

#include "engine/git/pack_writer.h"
#include "engine/log/guards.h"
#include "engine/move/retry.h"
#include "engine/net/rate_limit.h"
#include "engine/record/refs.h"

namespace gitkv::move {
namespace {

/// Far below what hosts take, since a push is held in memory and a failed one is sent again.
constexpr size_t kPushBytesMax = 64 << 20;

/// A bound on what the objects add to a push, with their places in a tree.
uint64_t weight_of(std::span<const Object> objects) {
  constexpr uint64_t kOverheadBytes = 48;
  uint64_t weight = 0;
  for (const Object& object : objects) weight += object.size + kOverheadBytes;
  return weight;
}

}  // namespace

Destination::Destination(const Address& address, const std::string& move, Source& source, bool is_ours)
    : remote_(address, source.parts.state.directory.path()),
      source_(source),
      marker_(log::kArrivalRefPrefix + move),
      is_ours_(is_ours),
      pacer_(source.parts.state.notes, publish::HostLimits::of(address).push_interval),
      ref_limit_(publish::HostLimits::of(address).refs_per_push),
      byte_limit_(kPushBytesMax) {}

std::optional<git::RefUpdate> Destination::proof(const Patience& patience) {
  const git::Refs refs = remote_.list_refs({marker_, log::kLogRef}, patience);
  marker_at_ = git::target(refs, marker_);
  log_at_ = git::target(refs, log::kLogRef);
  if (!marker_at_ || !log_at_) return std::nullopt;
  // `amend` may have sent values ahead under it.
  if (marker_at_ != log_at_) push({{marker_, marker_at_, log_at_}}, {}, {}, patience);
  return git::RefUpdate{marker_, log_at_, log_at_};
}

git::Refs Destination::look(const Patience& patience) {
  git::Refs refs = remote_.list_refs({"refs/"}, patience);
  marker_at_ = git::target(refs, marker_);
  log_at_ = git::target(refs, log::kLogRef);
  if (marker_at_ || refs.empty()) return movable(std::move(refs));
  throw Error(Fault::exists, printable(remote_.address().text) + " is not empty: it has " +
                                 (log_at_ ? "a store" : printable(refs.begin()->first)) +
                                 "; name a new repository, without even a README");
}

void Destination::fill(const Snapshot& snapshot, const Patience& patience) {
  for (bool is_done = false; !is_done;) {
    retry(patience, [&, pushes_before = pushes_] {
      try {
        const git::Refs actual = look(patience);
        if (log_at_ && log_at_ != snapshot.tip.commit)
          throw Error(Fault::exists, printable(remote_.address().text) + " is in use as a store already");
        if (!marker_at_) {
          remote_.require_atomic_push(patience);
          mark({}, patience);
        }
        const std::vector<git::RefUpdate> updates = differences(actual, snapshot, patience);
        if (updates.empty()) {
          is_done = true;
          return;
        }
        send(updates, actual, patience);
        if (const auto wrong = differences(look(patience), snapshot, patience); !wrong.empty()) {
          throw Error(Fault::damaged, printable(remote_.address().text) + " took " + printable(wrong.front().name) +
                                          ", but doesn't show it as it was sent; see that nothing else changes it");
        }
        is_done = true;
      } catch (const net::RateLimited&) {
        throw;
      } catch (const Error& error) {
        // Only failures in a row count towards giving up.
        if (error.fault() != Fault::unreachable || pushes_ == pushes_before) throw;
      }
    });
  }
}

std::vector<git::RefUpdate> Destination::differences(const git::Refs& actual, const Snapshot& snapshot,
                                                     const Patience& patience) {
  std::vector<git::RefUpdate> updates;
  git::add_updates(actual, snapshot.refs, updates);
  std::erase_if(updates, [&](const git::RefUpdate& update) {
    return !is_ours_ && !update.to && !RecordRef::parse(update.name) && !update.name.starts_with(log::kLogRef);
  });
  git::Refs replaced;
  for (const git::RefUpdate& update : updates) {
    if (update.from) replaced.emplace(update.name, update.from);
  }
  const git::Refs strangers = source_.strangers_among(std::move(replaced), snapshot, patience);
  for (const auto& [name, id] : strangers) {
    // A record can't be left there either: it may be one that has been purged since.
    if (!snapshot.refs.contains(name) && !RecordRef::parse(name)) continue;
    const char* remedy = RecordRef::parse(name)
                             ? ". If it is a version that the store has erased since, start afresh with a new "
                               "repository; if somebody's change, make that in the store too, or delete the ref"
                             : "; to go on, push that to the store, or delete the ref";
    throw Error(Fault::exists, printable(remote_.address().text) + " has " + printable(name) + " at " + id.hex() +
                                   ", which the store lacks" + remedy);
  }
  std::erase_if(updates, [&](const git::RefUpdate& update) {
    return update.name == log::kLogRef || strangers.contains(update.name);
  });
  // A deletion may clear the way for a name, and a host takes the first branch for its default.
  std::ranges::stable_sort(updates, {}, [&](const git::RefUpdate& update) {
    return std::tuple(bool(update.to), update.name != snapshot.default_branch, update.name != log::kKeepRef);
  });
  return updates;
}

void Destination::open(const Snapshot& snapshot, const Patience& patience) {
  retry(patience, [&] {
    look(patience);
    if (log_at_) return;
    // The marker lets go of the values, and its move fails any push that was planned before there was a log. It goes to
    // a commit that the source has too, for `proof`. The objects came with gitkv-applied.
    const ObjectId& tip = snapshot.tip.commit;
    const std::vector<git::RefUpdate> updates{{marker_, marker_at_, tip}, {log::kLogRef, {}, tip}};
    if (const std::optional<std::string> refused = push(updates, {}, {}, patience))
      throw Error(Fault::refused, printable(remote_.address().text) + " refuses the log: " + *refused);
  });
}

void Destination::amend(const std::vector<git::RefUpdate>& updates, const Patience& patience) {
  send(updates, look(patience), patience);
}

void Destination::unmark(const Patience& patience) {
  retry(patience, [&] {
    marker_at_ = git::target(remote_.list_refs({marker_}, patience), marker_);
    log_at_ = {};
    if (marker_at_) push({{marker_, marker_at_, {}}}, {}, {}, patience);
  });
}

void Destination::send(std::span<const git::RefUpdate> updates, const git::Refs& actual, const Patience& patience) {
  std::vector<ObjectId> tips = targets_of(actual);
  tips.push_back(marker_at_);
  const std::vector<ObjectId> reached = source_.depot.walk_loosely(tips, patience);
  present_ = {reached.begin(), reached.end()};

  const auto is_branch = [](const auto& ref) { return ref.first.starts_with("refs/heads/"); };
  for (size_t done = 0; done < updates.size();) {
    const bool makes_default = done == 0 && std::ranges::none_of(actual, is_branch);
    const auto part = updates.subspan(done, std::min(makes_default ? 1 : ref_limit_.size(), updates.size() - done));
    std::vector<Object> objects = lacking(part, patience);
    send_ahead(objects, patience);
    source_.observer.progress("Sending refs", done, updates.size());
    if (!push({part.begin(), part.end()}, objects, {}, patience)) done += part.size();
  }
}

std::vector<Object> Destination::lacking(std::span<const git::RefUpdate> updates, const Patience& patience) {
  std::vector<ObjectId> tips;
  std::vector<ObjectId> known;
  for (const git::RefUpdate& update : updates) {
    if (update.to && !present_.contains(update.to)) tips.push_back(update.to);
    if (present_.contains(update.from)) known.push_back(update.from);
  }
  if (tips.empty()) return {};
  std::vector<ObjectId> ids = source_.depot.walk(tips, known, patience);
  std::erase_if(ids, [&](const ObjectId& id) { return present_.contains(id); });
  return source_.depot.find(ids, patience);
}

void Destination::send_ahead(std::vector<Object>& objects, const Patience& patience) {
  const uint64_t total = weight_of(objects);
  if (total <= byte_limit_.size()) return;
  const auto is_other = [](const Object& object) { return !object.is_blob; };
  const size_t others = std::stable_partition(objects.begin(), objects.end(), is_other) - objects.begin();
  for (uint64_t left = total; left > byte_limit_.size() && objects.size() > others;) {
    source_.observer.progress("Sending values", total - left, total);
    size_t start = objects.size();
    uint64_t weight = 0;
    for (; start > others; --start) {
      const uint64_t more = weight_of({&objects[start - 1], 1});
      if (weight > 0 && weight + more > byte_limit_.size()) break;
      weight += more;
    }
    if (mark(std::span(objects).subspan(start), patience)) continue;
    objects.resize(start);
    left -= weight;
  }
}

std::optional<std::string> Destination::mark(std::span<const Object> blobs, const Patience& patience) {
  std::vector<git::TreeItem> items;
  for (const Object& blob : blobs) items.push_back({std::to_string(items.size()), blob.id});
  git::PackWriter writer;
  const ObjectId tree = writer.tree(std::move(items));
  // What another machine sent ahead is unknown here, and is sent again.
  const std::vector<ObjectId> parents(present_.contains(marker_at_) ? 1 : 0, marker_at_);
  const ObjectId commit = writer.commit(tree, parents, log::commit_date({}), "A store is being copied here\n");
  source_.depot.add(writer.finish(), patience);
  std::optional<std::string> refused = push({{marker_, marker_at_, commit}}, blobs, {commit, tree}, patience);
  if (!refused) marker_at_ = commit;
  return refused;
}

std::optional<std::string> Destination::push(std::vector<git::RefUpdate> updates, std::span<const Object> objects,
                                             std::vector<ObjectId> more, const Patience& patience) {
  const size_t refs = updates.size();
  // These move nothing, but fail once another machine has finished the move.
  if (updates.front().name != marker_) updates.push_back({marker_, marker_at_, marker_at_});
  if (log_at_) updates.push_back({log::kLogRef, log_at_, log_at_});
  std::vector<ObjectId> ids = std::move(more);
  for (const Object& object : objects) ids.push_back(object.id);
  const git::Pack pack = ids.empty() ? git::PackWriter().finish() : git::Pack{source_.depot.pack(ids, patience)};

  patience.sleep(pacer_.delay(wall_time()));
  pacer_.count_push(wall_time());
  std::optional<std::string> refused;
  try {
    refused = remote_.push(updates, pack, patience);
  } catch (const net::RateLimited&) {
    throw;
  } catch (const Error& error) {
    // Some hosts answer a push that is too big for them with a server error, or with nothing.
    if (error.fault() == Fault::unreachable) shrink(refs, objects);
    throw;
  }
  if (refused && shrink(refs, objects)) return refused;
  if (refused) {
    throw Error(Fault::refused,
                printable(remote_.address().text) + " refuses " + printable(updates.front().name) + ": " + *refused);
  }
  ref_limit_.accepted(refs);
  byte_limit_.accepted(weight_of(objects));
  present_.insert(ids.begin(), ids.end());
  ++pushes_;
  bytes_sent_ += pack.bytes.size();
  return std::nullopt;
}

bool Destination::shrink(size_t refs, std::span<const Object> objects) {
  constexpr uint64_t kHarmlessBytes = 256 << 10;
  const uint64_t weight = weight_of(objects);
  const bool is_divisible = objects.size() > 1 && std::ranges::any_of(objects, &Object::is_blob);
  if (refs > 1) ref_limit_.refused(refs);
  if (is_divisible && (refs == 1 || weight > kHarmlessBytes)) byte_limit_.refused(weight);
  return refs > 1 || is_divisible;
}

}  // namespace gitkv::move
