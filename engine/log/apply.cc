#include "engine/log/apply.h"

#include <algorithm>

namespace gitkv::log {
namespace {

/// Whether only the reactor has changed the value since the writer saw it. Its work can be done again, so it yields.
bool was_only_repaired(const std::optional<Entry>& current, const Base& base) {
  const std::optional<Original> original = current ? current->original : std::nullopt;
  return original && (base.blob == original->blob || base.revision > original->revision);
}

class Applier {
 public:
  Applier(State& state, Revision revision, Time time) : state_(state), revision_(revision), time_(time) {}

  void apply(const Write& write) {
    // What is in the repository already is logged as it is, and readers judge it.
    const bool is_by_hand = write.id.writer.empty();
    const bool holds = std::ranges::all_of(write.changes, [&](const Change& change) {
      if (!is_by_hand && !may_publish(change)) return false;
      return !change.condition || change.condition->holds(find(change.key.uuid()), ExpiryDay::of(time_));
    });
    if (holds) {
      for (const Change& change : write.changes)
        apply(!is_by_hand && needs_password(change) ? encrypted(change) : change);
    }
    if (is_by_hand) return;
    Receipt& receipt = receipt_for(write.id.writer);
    receipt.sequence = write.id.sequence;
    if (write.rejection) receipt.rejected[write.id.sequence] = *write.rejection;
    if (!holds) receipt.refused.push_back(write.id.sequence);
  }

  Applied take() { return std::move(applied_); }

 private:
  bool may_publish(const Change& change) {
    const crypto::WrappedKeys* keys = state_.keys();
    if (keys != nullptr && keys->sealed) return change.key.is_sealed() && !change.writes_plaintext();
    // A value that is being encrypted must not undo a newer change, and leave that as a plaintext loser.
    const bool displaces_plaintext =
        change.erases_plaintext && has_moved_on(change) && !current_for(change).value_or(Entry(change.key)).encrypted;
    return !(displaces_plaintext || exposes(change)) || state_.can_encrypt();
  }

  bool has_moved_on(const Change& change) {
    return change.writes_value() && change.base.value_or(Base()).blob != Base::of(current_for(change)).blob;
  }

  /// Whether it brings plaintext where ciphertext is due. Readers check the signatures.
  bool exposes(const Change& change) {
    if (state_.keys() == nullptr || !change.writes_plaintext()) return false;
    const std::optional<Entry> logged = find(change.key.uuid());
    if (logged && logged->encrypted) return !change.off || change.encrypt != false;
    if (const auto source = change.renamed_from ? find(*change.renamed_from) : std::nullopt;
        source && source->encrypted)
      return true;
    if ((change.off && !change.inherits_off) || (logged && logged->exists() && logged->off)) return false;
    for (const Key& key : directories_above(change.key)) {
      const std::optional<Entry> directory = find(key.uuid());
      if (directory && (directory->encrypted || directory->off)) return directory->encrypted;
    }
    return !change.off;
  }

  bool needs_password(const Change& change) {
    return ((change.grown_from && has_moved_on(change)) || exposes(change)) && state_.can_encrypt();
  }

  Change encrypted(const Change& change) { return state_.encrypt(change, current_for(change)); }

  std::optional<Entry> current_for(const Change& change) { return unless_expired(find(change.key.uuid()), change); }

  /// A record that has expired is gone, unless the writer saw it while it hadn't.
  [[nodiscard]] std::optional<Entry> unless_expired(const std::optional<Entry>& logged, const Change& change) const {
    const bool is_gone = logged && logged->has_expired_by(ExpiryDay::of(time_)) &&
                         change.base.value_or(Base()).blob != logged->value.blob;
    return is_gone ? changed(logged, Change(change.key, Change::Action::remove), time_) : logged;
  }

  void apply(const Change& change) {
    if (change.action == Change::Action::check) return;
    const std::optional<Entry> logged = find(change.key.uuid());
    const std::optional<Entry> current = unless_expired(logged, change);
    const bool exists = current && current->exists();
    const bool moved_on =
        change.base && change.key.space() == Key::Space::record && change.base->blob != Base::of(current).blob;
    const bool is_contested = moved_on && !was_only_repaired(current, *change.base);

    if (change.action == Change::Action::remove && is_contested && exists) return add_loser(change.key, std::nullopt);

    const bool extends = change.append && !change.value && change.action == Change::Action::update && exists &&
                         current->kind == Kind::file;
    std::optional<Value> appended;
    if (change.append) appended = state_.concatenate(extends ? current->value : change.value, *change.append);
    Entry after = changed(current, change, time_, appended);
    if (after.exists() ? after == current : !exists) return;

    const bool in_conflict =
        is_contested && change.writes_value() && !extends && after.value.blob != Base::of(current).blob;
    if (change.writes_value() && !extends && !(change.grown_from && !moved_on)) after.grown_since.reset();
    add(std::move(after), logged);
    if (!in_conflict || (!exists && change.action != Change::Action::update)) return;
    std::optional<Entry> lost = exists ? current : std::nullopt;
    if (lost && lost->value.is_plaintext() && change.erases_plaintext && state_.can_encrypt()) {
      lost = changed(lost, state_.encrypt(Change::copy_of(*lost, lost->key), std::nullopt), time_);
    }
    add_loser(change.key, lost);
  }

  /// `lost` is nothing if a delete lost.
  void add_loser(const Key& key, const std::optional<Entry>& lost) {
    Entry loser(key.conflict(revision_.number, next_ordinal()));
    loser.kind = lost ? Kind::lost_write : Kind::lost_delete;
    loser.mtime = lost ? lost->mtime : time_;
    if (lost) {
      loser.value = lost->value;
      loser.mode = lost->mode;
      loser.encrypted = lost->encrypted;
      loser.off = lost->off;
    }
    add(std::move(loser), std::nullopt);
  }

  void add(Entry entry, const std::optional<Entry>& before) {
    entry.revision = revision_;
    entry.ordinal = next_ordinal();
    entry.published = time_;
    const auto [transition, is_new] = applied_.transitions.try_emplace(entry.key.uuid(), Transition{before, entry});
    if (!is_new) transition->second.after = entry;
    applied_.entries.push_back(std::move(entry));
  }

  std::optional<Entry> find(const Uuid& uuid) {
    const auto transition = applied_.transitions.find(uuid);
    return transition == applied_.transitions.end() ? state_.find(uuid) : transition->second.after;
  }

  Receipt& receipt_for(const std::string& writer) {
    const auto found = std::ranges::find(applied_.receipts, writer, &Receipt::writer);
    if (found != applied_.receipts.end()) return *found;
    return applied_.receipts.emplace_back(Receipt{.writer = writer, .revision = revision_});
  }

  [[nodiscard]] uint32_t next_ordinal() const { return static_cast<uint32_t>(applied_.entries.size()); }

  State& state_;
  Revision revision_;
  Time time_;
  Applied applied_;
};

}  // namespace

Applied apply(State& state, const std::vector<Write>& writes, Revision revision, Time time) {
  Applier applier(state, revision, time);
  for (const Write& write : writes) applier.apply(write);
  return applier.take();
}

}  // namespace gitkv::log
