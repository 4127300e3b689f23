#include "engine/relay/packer.h"

#include <algorithm>
#include <functional>
#include <set>

#include "engine/publish/batch.h"

namespace gitkv::relay {
namespace {

using local::Queued;

constexpr size_t kChangesMax = 1000;
/// Room for the members of a batch other than its writes.
constexpr size_t kEnvelopeBytes = 300;

/// How many of the changes a direct push of at most `changes` would take.
size_t count_due(std::vector<Queued> queue, size_t changes, bool lingering) {
  for (Queued& queued : queue) queued.rejection.reset();  // It is the publisher that singles them out.
  return publish::take_batch(std::move(queue), {.changes = changes}, lingering ? wall_time() : std::optional<Time>())
      .changes;
}

/// Without the password it goes unsigned, and the publisher's rejection tells the user what to do.
void sign_erasure(RelayedWrite& write, crypto::Vault& vault) {
  const std::optional<std::string> statement = erasure_statement(write);
  if (const crypto::Vault::Keys keys = statement ? vault.if_open() : nullptr)
    write.signature = keys->sign(*statement, write.id.sequence).tag;
}

class WriteEncoder {
 public:
  WriteEncoder(local::State& state, const Terms& terms) : state_(state), terms_(terms) {}

  std::string encode(RelayedWrite write) {
    std::map<ObjectId, Bytes> contents;
    for (Change& change : write.changes) {
      // The publisher may never see a value that is still queued.
      if (change.made_from && !is_published(change.renamed_from, *change.made_from)) change.made_from.reset();
      if (!change.value || carried_.contains(change.value->blob) || is_moved(change)) continue;
      if (std::optional<std::string> bytes = state_.cache.get(*change.value))
        contents[change.value->blob] = std::make_shared<const std::string>(std::move(*bytes));
    }
    for (const auto& [blob, bytes] : contents) carried_.insert(blob);
    return encode_write(write, contents);
  }

 private:
  /// Whether the publisher will find the value under the key's former name.
  bool is_moved(const Change& change) {
    if (!change.renamed_from || change.value->is_encrypted()) return false;
    return is_published(change.renamed_from, *change.value) || change.value->size > terms_.value_bytes_max;
  }

  bool is_published(const std::optional<Uuid>& uuid, const Value& value) {
    const std::optional<Entry> entry = uuid ? state_.index.published(*uuid) : std::nullopt;
    return entry && entry->value == value;
  }

  local::State& state_;
  const Terms& terms_;
  std::set<ObjectId> carried_;
};

}  // namespace

Packed pack_next(local::State& state, crypto::Vault& vault, const Terms& terms, local::ChangeId after, bool lingering) {
  constexpr size_t kLookahead = 16;
  std::vector<Queued> queue;
  size_t due = 0;
  local::ChangeId first_queued = 0;
  local::ChangeId sent_before = 0;
  // Once marked, they can't be cancelled while they are being encoded.
  state.database.transact([&] {
    queue = state.outbox.peek(kChangesMax + kLookahead, after);
    due = count_due(queue, kChangesMax, lingering);
    first_queued = state.outbox.first();
    sent_before = state.outbox.sent_through();
    if (due > 0) state.outbox.set_sent_through(std::max(sent_before, queue[due - 1].id));
  });

  Packed packed;
  WriteEncoder encoder(state, terms);
  std::vector<size_t> ends;
  size_t bytes = kEnvelopeBytes;
  for (size_t at = 0; at < due;) {
    RelayedWrite write{{queue[at].write, {}}, queue[at].exact ? std::optional<Time>() : queue[at].queued_at};
    bool follows_other_batch = false;
    for (; at < due && queue[at].write == write.id; ++at) {
      follows_other_batch |= queue[at].previous >= first_queued && queue[at].previous <= after;
      write.changes.push_back(queue[at].change);
    }
    if (follows_other_batch) break;
    sign_erasure(write, vault);
    std::string encoded = encoder.encode(write);
    bytes += quoted_size(encoded) + 1;
    const bool is_too_large =
        ends.empty() && (bytes > terms.batch_bytes_max || write.changes.size() > kBatchChangesMax);
    if (is_too_large && queue.front().id <= sent_before) {
      // It may be on its way by another relay, so only the log can say that it won't land.
      packed.writes.push_back(encode_write({{write.id, {}, kWithdrawal}}, {}));
      ends.push_back(at);
      break;
    }
    if (is_too_large) packed.too_large = write.id;
    if (is_too_large || (!ends.empty() && bytes > terms.batch_bytes)) break;
    packed.writes.push_back(std::move(encoded));
    ends.push_back(at);
  }

  // Where it was cut may be in the middle of an editor's save.
  const size_t best_end = ends.empty() || ends.back() == due ? due : count_due(queue, ends.back(), false);
  while (ends.size() > 1 && ends.back() > best_end) ends.pop_back();
  packed.writes.resize(ends.size());
  if (!ends.empty()) {
    const auto end = queue.begin() + static_cast<ptrdiff_t>(ends.back());
    packed.last_write = std::prev(end)->write;
    packed.last_change = std::prev(end)->id;
    packed.has_exact_write = std::any_of(queue.begin(), end, std::mem_fn(&Queued::exact));
  }
  state.outbox.set_sent_through(std::max(sent_before, packed.last_change));
  return packed;
}

}  // namespace gitkv::relay
