#include "engine/parts.h"

#include "engine/log/guards.h"

namespace gitkv {
namespace {

constexpr std::string_view kReadErrorNote = "read error";
constexpr std::string_view kPublishErrorNote = "publish error";

}  // namespace

Parts::Parts(const Address& address, const Store::Options& options)
    : read_only(options.read_only),
      state(local::StateDirectory::path_for(options.state_root, address), options.cache_bytes),
      remote(address, state.directory.path()),
      roster(state, remote, options.read),
      vault(state, options.password),
      publisher(state, remote, follower, values, vault, {.revisions = options.checkpoint_revisions}),
      sender(state, remote.address(), follower, publisher, vault, options.strategy) {}

void Parts::refresh(const Patience& patience) {
  noting(kReadErrorNote, [&] {
    if (const std::optional<log::Position> tip = lookout.refresh(patience).tip) vault.check(tip->head);
  });
}

void Parts::send_due(const Patience& patience) {
  noting(kPublishErrorNote, [&] { sender.send_due(patience); });
  finish_sending(patience);
}

void Parts::send_through(local::ChangeId last, const Patience& patience, bool awaits) {
  noting(kPublishErrorNote, [&] { sender.send_through(last, awaits, patience); });
  finish_sending(patience);
}

void Parts::finish_sending(const Patience& patience) {
  // Under a relay, its publisher erases.
  if (sender.strategy() == relay::Strategy::direct)
    noting(kPublishErrorNote, [&] { collector.erase_plaintext(patience); });
  state.scrub_if_due();
}

void Parts::scan_refs(const Patience& patience) {
  try {
    if (!read_only) return publisher.take_in_hand_edits(patience);
  } catch (const Error& error) {
    if (error.fault() != Fault::denied) throw;
  }
  publisher.show_hand_edits(patience);
}

std::optional<std::string> Parts::last_error() {
  if (auto error = state.drafts.failure()) return error;
  if (const std::scoped_lock lock(mutex_); !unnoted_.empty()) return unnoted_.begin()->second;
  if (auto error = state.notes.get(kReadErrorNote)) return error;
  if (const auto position = state.index.position(); position && position->head.frozen)
    return log::freeze_notice(position->head);
  if (auto error = state.notes.get(kPublishErrorNote); error && state.outbox.first() != 0) return error;
  return values.recent_failure();
}

void Parts::prefetch(local::Index::ValueCursor& cursor, const Patience& patience) {
  constexpr size_t kPageValues = 4000;
  for (local::Index::ValueCursor next = cursor;; cursor = next) {
    const std::vector<Value> page = state.index.next_values(next, kPageValues);
    if (page.empty()) return;
    values.prefetch(page, patience);
  }
}

void Parts::noting(std::string_view note, const std::function<void()>& exchange) {
  try {
    exchange();
  } catch (Error& error) {
    if (error.fault() == Fault::no_store && remote.address().scheme == Address::Scheme::local &&
        state.index.position()) {
      // Most likely its disk is unplugged, which is no different from being offline.
      error = Error(Fault::unreachable, "the store at " + printable(remote.address().text) +
                                            " is missing; put it back, or start afresh with `gitkv init`");
    }
    if (const auto position = state.index.position();
        error.fault() == Fault::no_store && position && position->head.frozen) {
      // A rotation is between its two renames.
      error =
          Error(Fault::unreachable, "the repository is missing for now, and " + *log::freeze_notice(position->head));
    }
    // A caller's haste says less than the failure before it did.
    const bool is_news =
        error.fault() != Fault::interrupted && !(error.fault() == Fault::timed_out && state.notes.get(note));
    if (is_news) set_error(note, error.what());
    throw;
  }
  set_error(note, std::nullopt);
}

void Parts::set_error(std::string_view note, const std::optional<std::string>& error) {
  // Values that were out of reach along with the log are back with it.
  if (!error && state.notes.get(note)) values.forget_failure();
  bool is_noted = true;
  try {
    state.notes.set(note, error);
  } catch (const Error&) {
    is_noted = false;
  }
  const std::scoped_lock lock(mutex_);
  unnoted_.erase(note);
  if (error && !is_noted) unnoted_[note] = *error;
}

}  // namespace gitkv
