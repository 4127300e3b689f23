#include "engine/relay/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "engine/base/error.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

/// Writers and rejections in one revision. Their receipts are in its head, whose size readers limit.
constexpr size_t kReceiptsMax = 2000;
/// A write can't be split, and all its versions are in memory at once.
constexpr uint64_t kWriteBytesMax = 512 << 20;

/// Of an entry's xattrs, or of those that a change sets.
uint64_t xattr_bytes(const auto& xattrs) {
  uint64_t bytes = 0;
  for (const auto& [name, value] : xattrs) bytes += name.size() + std::optional<std::string>(value).value_or("").size();
  return bytes;
}

/// The writes as an outbox would have them, so that they are cut and folded in the same way.
std::vector<local::Queued> as_queue(const Batch& batch, size_t start, size_t end) {
  std::vector<local::Queued> queue;
  std::map<Uuid, local::ChangeId> last_on_key;
  for (size_t at = start; at < end; ++at) {
    const RelayedWrite& write = batch.writes[at];
    const bool exact = !write.time || std::ranges::any_of(write.changes, [](const Change& change) {
      return change.condition.has_value();
    });
    for (const Change& change : write.changes) {
      const auto id = static_cast<local::ChangeId>(queue.size() + 1);
      queue.push_back({.id = id,
                       .write = write.id,
                       .change = change,
                       .previous = std::exchange(last_on_key[change.key.uuid()], id),
                       .queued_at = write.time.value_or(Time()),
                       .exact = exact});
    }
  }
  return queue;
}

class Planner {
 public:
  Planner(const Ledger& ledger, const Records& records, publish::BatchLimit limit)
      : ledger_(ledger), records_(records), limit_(limit) {}

  Plan plan(const Parcels& parcels) {
    due_.assign(parcels.begin(), parcels.end());
    for (; !due_.empty() && !is_full_; due_.pop_front()) consider(due_.front());
    return std::move(plan_);
  }

 private:
  /// What the writes so far do to a key.
  struct Touch {
    /// Of its value at the most, once something has been appended.
    std::optional<uint64_t> size;
    std::optional<Time> appended_at;
    uint64_t xattr_bytes = 0;
    bool is_rejected = false;
  };

  [[nodiscard]] bool is_done(const WriteId& write) const {
    const auto planned = planned_.find(write.writer);
    return (planned != planned_.end() && planned->second >= write.sequence) || ledger_.is_done(write);
  }

  void consider(const std::shared_ptr<Parcel>& parcel) {
    const Batch& batch = parcel->batch;
    auto [start, end] = Remainder::of(batch, ledger_);
    for (size_t at = start; at < end; ++at) {
      if (is_done(batch.writes[at].id)) start = at + 1;
    }
    if (start >= end) return;
    if (start == 0 && batch.after && !is_done(*batch.after)) {
      if (!parcel->held_since) parcel->held_since = now();
      held_.emplace(*batch.after, parcel);
      return;
    }
    parcel->held_since.reset();
    if (plan_.writes.empty()) plan_.first_parcel = parcel;
    take(*parcel, start, end);
  }

  void take(const Parcel& parcel, size_t start, size_t end) {
    const std::vector<RelayedWrite>& writes = parcel.batch.writes;
    const bool is_first = plan_.writes.empty();
    while (start < end && !is_full_) {
      // A run of writes that can go, up to one that must wait, is rejected, or passes the limit.
      size_t at = start;
      size_t fitting = 0;
      std::optional<std::string> rejection;
      for (; at < end && !is_full_; ++at) {
        if (must_wait(parcel.batch, writes[at]) || (rejection = objection(parcel, writes[at]))) break;
        bytes_ += touch(writes[at]);
        if (writers_.insert(writes[at].id.writer).second) ++receipts_;
        is_full_ = plan_.changes + fitting + writes[at].changes.size() > limit_.changes || bytes_ > limit_.bytes ||
                   receipts_ > kReceiptsMax;
        if (!is_full_) fitting += writes[at].changes.size();
      }
      if (is_full_ && (!is_first || (fitting == 0 && !plan_.writes.empty()))) return;
      if (at > start) {
        const publish::BatchLimit room{
            .changes = std::max<size_t>(fitting, 1), .bytes = UINT64_MAX, .folds = limit_.folds};
        add(publish::take_batch(as_queue(parcel.batch, start, at), room, std::nullopt), parcel.batch);
      }
      if (!rejection || plan_.changes >= limit_.changes || ++receipts_ > kReceiptsMax) return;
      for (const Change& change : writes[at].changes) touched_[change.key.uuid()].is_rejected = true;
      add(Write{writes[at].id, {}, rejection});
      ++plan_.changes;
      // Which later writes build on a withdrawn one shows only in the ledger.
      is_full_ |= writes[at].rejection.has_value();
      start = at + 1;
    }
  }

  void add(publish::Batch taken, const Batch& batch) {
    plan_.changes += taken.changes;
    for (Write& write : taken.writes) {
      for (const Change& change : write.changes) {
        if (change.value && is_carried(batch, *change.value))
          plan_.contents[change.value->blob] = batch.contents.at(change.value->blob);
      }
      add(std::move(write));
    }
  }

  void add(Write write) {
    planned_[write.id.writer] = write.id.sequence;
    const auto first = held_.lower_bound({write.id.writer, 0});
    const auto last = held_.upper_bound(write.id);
    for (auto released = first; released != last; ++released) due_.push_back(released->second);
    held_.erase(first, last);
    plan_.writes.push_back(std::move(write));
  }

  static bool is_carried(const Batch& batch, const Value& value) {
    const auto content = batch.contents.find(value.blob);
    return content != batch.contents.end() && content->second->size() == value.size;
  }

  static const Uuid& source_of(const Change& change) {
    return change.renamed_from ? *change.renamed_from : change.key.uuid();
  }

  /// Whether the change names a value that is neither in the batch nor where it says that it comes from.
  [[nodiscard]] bool lacks_value(const Batch& batch, const Change& change) const {
    if (!change.value || is_carried(batch, *change.value)) return false;
    const std::optional<Entry> source = records_.find(source_of(change));
    return !source || source->value != change.value;
  }

  [[nodiscard]] bool is_made_from_erased(const Change& change) const {
    if (!change.made_from) return false;
    const std::optional<Entry> source = records_.find(source_of(change));
    return !(source && source->value == change.made_from) && !records_.has_had(source_of(change), *change.made_from);
  }

  /// Whether only the next revision can judge the write, because of what this one does to its keys.
  [[nodiscard]] bool must_wait(const Batch& batch, const Write& write) const {
    return std::ranges::any_of(write.changes, [&](const Change& change) {
      if (touched_.contains(source_of(change)) && lacks_value(batch, change)) return true;
      const auto touch = touched_.find(change.key.uuid());
      return touch != touched_.end() && (touch->second.is_rejected || touch->second.xattr_bytes > kXattrBytesMax / 4);
    });
  }

  [[nodiscard]] std::optional<std::string> objection(const Parcel& parcel, const RelayedWrite& write) const {
    if (write.rejection) return write.rejection;
    if (const auto known = parcel.rejections.find(write.id); known != parcel.rejections.end()) return known->second;
    std::map<Uuid, Xattrs> results;
    for (const Change& change : write.changes) {
      if (lacks_value(parcel.batch, change) && !records_.has_had(source_of(change), *change.value))
        return "it names a value that it doesn't carry, and that the record doesn't have";
      if (is_made_from_erased(change)) return "it renames a value that has been erased";
      const bool is_for_encryption = change.encrypt == true || change.erases_plaintext || change.key.is_sealed() ||
                                     change.value.value_or(Value()).is_encrypted();
      if (is_for_encryption && records_.keys == nullptr) return "it is encrypted, and the store has no password";
      if (change.xattrs.empty()) continue;
      const auto [result, is_new] = results.try_emplace(change.key.uuid());
      Xattrs& xattrs = result->second;
      if (is_new && change.action == Change::Action::update)
        xattrs = records_.find(change.key.uuid()).value_or(Entry(change.key)).xattrs;
      for (const auto& [name, value] : change.xattrs) {
        xattrs.erase(name);
        if (value) xattrs.emplace(name, *value);
      }
      try {
        check_xattr_size(xattrs);
      } catch (const Error& error) {
        return error.what();
      }
    }
    if (!may_erase(write)) return "only the password can erase plaintext versions; `gitkv sync` with it sends this";
    if (weight_of(write) <= kWriteBytesMax) return std::nullopt;
    return fmt::format("its versions come to over {} MiB, as each append makes a whole value; split it",
                       kWriteBytesMax >> 20);
  }

  [[nodiscard]] bool may_erase(const RelayedWrite& write) const {
    const std::optional<std::string> statement = erasure_statement(write);
    return !statement || (write.signature && records_.keys != nullptr &&
                          records_.keys->verify(*statement, {write.id.sequence, *write.signature}));
  }

  /// The bytes of the appended values and the xattrs in the versions that the write makes.
  [[nodiscard]] uint64_t weight_of(const Write& write) const {
    if (write.changes.size() == 1) return 0;  // One version is always small enough.
    std::map<Uuid, std::pair<uint64_t, uint64_t>> sizes;
    uint64_t weight = 0;
    for (const Change& change : write.changes) {
      const auto [found, is_new] = sizes.try_emplace(change.key.uuid());
      auto& [value, xattrs] = found->second;
      if (const std::optional<Entry> entry = is_new ? records_.find(change.key.uuid()) : std::nullopt) {
        value = entry->value.size;
        xattrs = xattr_bytes(entry->xattrs);
      }
      if (change.value) value = change.value->size;
      if (change.append) weight += value += change.append->size();
      weight += xattrs += xattr_bytes(change.xattrs);
    }
    return weight;
  }

  /// Returns the bytes that the write adds to the revision. Each append that isn't folded makes a whole new value.
  uint64_t touch(const RelayedWrite& write) {
    uint64_t bytes = 0;
    for (const Change& change : write.changes) {
      const auto [found, is_new] = touched_.try_emplace(change.key.uuid());
      Touch& touch = found->second;
      // Each further version repeats them.
      if (!is_new)
        bytes += touch.xattr_bytes + xattr_bytes(records_.find(change.key.uuid()).value_or(Entry(change.key)).xattrs);
      touch.xattr_bytes += xattr_bytes(change.xattrs);
      if (!change.xattrs.empty()) bytes += kXattrBytesMax / 16;
      if (change.value) bytes += touch.size.emplace(change.value->size);
      if (!change.append) continue;
      if (!touch.size) touch.size = records_.find(change.key.uuid()).value_or(Entry(change.key)).value.size;
      const bool is_folded = limit_.folds && write.time && touch.appended_at && *write.time - *touch.appended_at <= 1s;
      if (!is_folded) touch.appended_at = write.time;
      bytes += change.append->size() + (is_folded ? 0 : *touch.size);
      *touch.size += change.append->size();
    }
    return bytes;
  }

  const Ledger& ledger_;
  const Records& records_;
  publish::BatchLimit limit_;

  std::deque<std::shared_ptr<Parcel>> due_;
  /// By the write that they wait for.
  std::multimap<WriteId, std::shared_ptr<Parcel>> held_;
  std::map<std::string, uint64_t> planned_;
  std::map<Uuid, Touch> touched_;
  std::set<std::string_view> writers_;
  size_t receipts_ = 0;
  uint64_t bytes_ = 0;
  bool is_full_ = false;
  Plan plan_;
};

}  // namespace

Remainder Remainder::of(const Batch& batch, const Ledger& ledger) {
  Remainder remainder{.end = batch.writes.size()};
  std::set<Uuid> rejected_keys;
  for (size_t at = 0; at < remainder.end; ++at) {
    const Write& write = batch.writes[at];
    // Its writer folds the rejected change into this one, and sends it again.
    const bool builds_on_rejected = std::ranges::any_of(
        write.changes, [&](const Change& change) { return change.base && rejected_keys.contains(change.key.uuid()); });
    if (ledger.is_done(write.id)) {
      remainder.start = at + 1;
    } else if (builds_on_rejected || (batch.seen && ledger.may_have_forgotten(write.id.writer, *batch.seen))) {
      remainder.end = at;
    }
    if (!ledger.rejection(write.id)) continue;
    for (const Change& change : write.changes) rejected_keys.insert(change.key.uuid());
  }
  return remainder;
}

Plan plan_revision(const Parcels& parcels, const Ledger& ledger, const Records& records, publish::BatchLimit limit) {
  return Planner(ledger, records, limit).plan(parcels);
}

}  // namespace gitkv::relay
