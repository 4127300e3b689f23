#include "engine/local/outbox.h"

#include <algorithm>
#include <set>

#include "engine/local/packing.h"
#include "engine/record/expiry.h"

namespace gitkv::local {
namespace {

using Action = Change::Action;

/// From `SELECT * FROM outbox`.
Queued read_queued(const Database::Rows& rows) {
  return {.id = rows.integer(0),
          .write = {std::string(rows.bytes(1)), static_cast<uint64_t>(rows.integer(2))},
          .change = unpack_change(rows.bytes(9)),
          .previous = rows.integer(3),
          .queued_at = Time(Duration(rows.integer(4))),
          .exact = rows.integer(5) != 0,
          .rejection = rows.is_null(7) ? std::optional<std::string>() : std::string(rows.bytes(7)),
          .set_aside = rows.integer(6) != 0};
}

/// A record that has expired here may not have at the repository, and must pass nothing on to a new one. An append
/// would there join it.
void start_afresh(const std::optional<Entry>& seen, Change& change, Time time) {
  if (!change.value || change.append || change.grown_from || !seen || !seen->has_expired_by(ExpiryDay::of(time)))
    return;
  change.action = Action::replace;
  if (change.base) change.base = Base::of(seen);
}

/// Gives the change a base if it has none, and returns the entry that it is to be applied to.
std::optional<Record> base_on(const std::optional<Record>& seen, Change& change) {
  const Time time = wall_time();
  const bool has_expired = seen && seen->has_expired_by(ExpiryDay::of(time));
  if (!change.base) change.base = has_expired ? Base() : Base::of(seen);
  if (!change.base->blob) start_afresh(seen, change, time);
  return has_expired && !change.base->blob ? std::nullopt : seen;
}

std::vector<Queued> read_all(Database::Rows rows) {
  std::vector<Queued> all;
  while (rows.next()) all.push_back(read_queued(rows));
  return all;
}

}  // namespace

WriteId Outbox::add(std::vector<Edit> edits) {
  WriteId write;
  database_.transact([&] {
    write = next_write();
    std::set<Uuid> cancelled;
    std::vector<Uuid> sources;
    for (const Edit& edit : edits) {
      const Key& key = edit.change.key;
      const bool moves_on =
          std::ranges::any_of(edits, [&](const Edit& other) { return other.change.renamed_from == key.uuid(); });
      if (edit.change.action == Action::remove && cancel_creation(key, moves_on)) cancelled.insert(key.uuid());
    }
    std::erase_if(edits, [&](const Edit& edit) { return cancelled.contains(edit.change.key.uuid()); });
    for (Edit& edit : edits) {
      // Nobody will hear of a cancelled name.
      if (cancelled.contains(edit.change.renamed_from.value_or(Uuid()))) edit.change.renamed_from.reset();
    }
    for (Edit& edit : edits) {
      const bool conceals = edit.change.erases_plaintext;
      if (conceals) absorb_unsent(edit.change);
      if (conceals && edit.change.renamed_from) sources.push_back(*edit.change.renamed_from);
      if (conceals) cache_.note_erasure();
      queue(write, std::move(edit));
    }
    for (const Uuid& source : sources) absorb_into_departure(source);
  });
  return write;
}

Entry Outbox::preview(const std::optional<Record>& seen, Change change, const std::optional<Value>& content) {
  const std::optional<Record> start = base_on(seen, change);
  return changed(start, change, wall_time(), content);
}

void Outbox::queue(const WriteId& write, Edit edit) {
  const Uuid uuid = edit.change.key.uuid();
  const std::optional<Record> seen = index_.find(uuid);
  const std::optional<Record> start = base_on(seen, edit.change);
  if (edit.content) cache_.pin(edit.content->value, edit.content->bytes);
  const Entry after = changed(start, edit.change, wall_time(), value_after_append(start, edit));

  Queued queued{.write = write, .change = std::move(edit.change), .queued_at = wall_time()};
  if (seen && seen->queued) queued.previous = index_.last_change(uuid);
  const std::optional<Queued> previous = find(queued.previous);
  // If that one is held back, this one is what encrypts the key.
  if (previous && previous->change.erases_plaintext && queued.change.writes_value())
    queued.change.erases_plaintext = true;
  if (previous && previous->set_aside) {
    queued.change = merge(previous->change, std::move(queued.change));
    erase(std::exchange(queued.previous, 0));
    // Nothing is left of a file that was only ever rejected.
    if (!after.exists() && !queued.change.base->blob) return index_.clear_queued(after.key);
  }
  index_.set_queued(after, insert(queued));
}

void Outbox::absorb_unsent(Change& change) {
  const Uuid& uuid = change.key.uuid();
  const std::optional<Record> seen = index_.find(uuid);
  if (!change.base) change.base = Base::of(seen);
  ChangeId last = index_.last_change(uuid);
  for (auto earlier = find(last); earlier && (earlier->id > sent_through() || earlier->set_aside);
       earlier = find(last)) {
    change = merge(earlier->change, std::move(change));
    erase(earlier->id);
    last = earlier->previous;
  }
  if (seen && seen->queued) index_.set_queued(*seen, last);
}

void Outbox::absorb_into_departure(const Uuid& source) {
  std::optional<Queued> departure = find(index_.last_change(source));
  if (!departure || departure->change.action != Action::remove) return;
  std::optional<Uuid> earlier_source;
  for (auto earlier = find(departure->previous); earlier && earlier->id > sent_through();
       earlier = find(departure->previous)) {
    if (earlier->change.renamed_from) earlier_source = earlier->change.renamed_from;
    departure->change = merge(earlier->change, std::move(departure->change));
    departure->previous = earlier->previous;
    erase(earlier->id);
  }
  // No entry will lead from the encrypted record to the names before this one, so each is erased in its own right.
  departure->change.erases_plaintext = true;
  erase(departure->id);
  insert(*departure);
  if (earlier_source && find(index_.last_change(*earlier_source)).value_or(*departure).id < departure->id)
    absorb_into_departure(*earlier_source);
}

std::optional<Value> Outbox::value_after_append(const std::optional<Record>& seen, const Edit& edit) {
  const Change& change = edit.change;
  if (!change.append) return std::nullopt;
  // The value may have grown since the writer read it. Without its bytes, show the writer's until the log has both.
  if (seen && seen->kind == Kind::file && change.action == Action::update && seen->value.blob != change.base->blob) {
    if (std::optional<std::string> bytes = cache_.get(seen->value)) {
      const Value value = Value::of(bytes->append(*change.append));
      cache_.pin(value, *bytes);
      return value;
    }
  }
  return edit.content.value().value;
}

bool Outbox::cancel_creation(const Key& key, bool moves_on) {
  const ChangeId sent = sent_through();
  std::vector<ChangeId> chain;
  for (auto queued = find(index_.last_change(key.uuid())); queued && queued->id > sent;
       queued = find(queued->previous)) {
    chain.push_back(queued->id);
    const Change& change = queued->change;
    // Erasure follows a published record from name to name, so none of those may be left out.
    if (moves_on && change.renamed_from) return false;
    if (change.base->blob || !(change.action == Action::replace || change.writes_value())) continue;
    if (const std::optional<Queued> before = find(queued->previous)) {
      if (before->change.action != Action::remove) continue;
    } else if (change.key.space() != Key::Space::record) {
      const std::optional<Entry> published = index_.published(key.uuid());
      if (published && published->exists()) return false;
    }
    for (const ChangeId id : chain) erase(id);
    if (find(queued->previous)) {
      index_.set_queued(Entry(key), queued->previous);
    } else {
      index_.clear_queued(key);
    }
    return true;
  }
  return false;
}

WriteId Outbox::add_exact(std::vector<Edit> edits, Time time) {
  WriteId write;
  database_.transact([&] {
    write = next_write();
    for (Edit& edit : edits) {
      const std::optional<Entry> published = index_.published(edit.change.key.uuid());
      start_afresh(published, edit.change, time);

      if (edit.content) cache_.pin(edit.content->value, edit.content->bytes);
      insert({.write = write, .change = std::move(edit.change), .queued_at = wall_time(), .exact = true});
    }
  });
  return write;
}

bool Outbox::withdraw(const WriteId& write) {
  bool withdrawn = false;
  database_.transact([&] {
    const std::vector<Queued> changes = changes_of(write);
    withdrawn = !changes.empty() && changes.front().id > sent_through();
    if (!withdrawn) return;
    for (const Queued& queued : changes) erase(queued.id);
  });
  return withdrawn;
}

void Outbox::record_refusal(const WriteId& write, const std::optional<std::string>& rejection) {
  // Its writer picks it up at once, unless it has stopped waiting.
  database_.execute("DELETE FROM refusals WHERE rowid <= (SELECT max(rowid) FROM refusals) - 1000");
  database_.execute("INSERT INTO refusals VALUES (?, ?, ?)", write.writer, write.sequence, rejection);
}

std::optional<Refusal> Outbox::take_refusal(const WriteId& write) {
  std::optional<Refusal> refusal;
  if (auto rows = database_.query("SELECT rejection FROM refusals WHERE writer = ? AND sequence = ?", write.writer,
                                  write.sequence);
      rows.next()) {
    refusal.emplace();
    if (!rows.is_null(0)) refusal->rejection = rows.bytes(0);
  }
  if (refusal)
    database_.execute("DELETE FROM refusals WHERE writer = ? AND sequence = ?", write.writer, write.sequence);
  return refusal;
}

std::vector<Queued> Outbox::peek(size_t count, ChangeId after) {
  std::vector<Queued> oldest;
  for (Database::Rows rows = database_.query("SELECT * FROM outbox WHERE id > ? AND NOT set_aside ORDER BY id", after);
       rows.next();) {
    Queued queued = read_queued(rows);
    if (oldest.size() >= count && queued.write != oldest.back().write) break;
    oldest.push_back(std::move(queued));
  }
  return oldest;
}

ChangeId Outbox::first() { return database_.number("SELECT id FROM outbox WHERE NOT set_aside ORDER BY id LIMIT 1"); }

ChangeId Outbox::last() { return database_.number("SELECT max(id) FROM outbox"); }

bool Outbox::contains(const WriteId& write) {
  return database_.number("SELECT 1 FROM outbox WHERE writer = ? AND sequence = ?", write.writer, write.sequence) != 0;
}

void Outbox::acknowledge(const std::vector<log::Receipt>& receipts, ChangeId through, const std::vector<Entry>& news) {
  database_.transact([&] {
    std::set<std::string, std::less<>> writers;
    if (!receipts.empty()) {
      for (auto rows = database_.query("SELECT DISTINCT writer FROM outbox WHERE id <= ?", through); rows.next();)
        writers.emplace(rows.bytes(0));
    }
    Departures departures;
    for (const log::Receipt& receipt : receipts) {
      if (writers.contains(receipt.writer)) remove_covered(receipt, through, departures);
    }
    for (const Entry& entry : news) {
      const auto departure = departures.by_key.find(entry.key.uuid());
      if (departure != departures.by_key.end() && index_.confirm(entry, departure->second.id)) {
        departures.by_key.erase(departure);
      } else {
        index_.set_published(entry);
      }
    }
    for (const auto& [uuid, departure] : departures.by_key) {
      if (departure.id != 0 && index_.last_change(uuid) == departure.id) index_.clear_queued(departure.key);
    }
  });
}

void Outbox::remove_covered(const log::Receipt& receipt, ChangeId through, Departures& departures) {
  for (const auto& [sequence, reason] : receipt.rejected) reject({receipt.writer, sequence}, reason);
  const std::set<uint64_t> refused(receipt.refused.begin(), receipt.refused.end());
  std::vector<Queued> covered =
      read_all(database_.query("SELECT * FROM outbox WHERE id <= ? AND writer = ? AND sequence <= ? AND NOT set_aside",
                               through, receipt.writer, receipt.sequence));
  for (Queued& queued : covered) {
    const bool is_refused = refused.contains(queued.write.sequence);
    if ((is_refused && !queued.exact) || departures.carriers.contains(queued.id)) {
      // It goes into the next change to its key, and must not leave with that unless it replaces the value.
      for (const Queued& next : following(queued.id)) {
        if (next.change.action == Action::update && !next.change.value) departures.carriers.insert(next.id);
      }
      set_aside(find(queued.id).value(),
                "it involves plaintext, and the key is now encrypted; `gitkv sync` with the password sends it");
      continue;
    }
    if (queued.change.value) cache_.note_unpinned(queued.change.value->size);
    if (is_refused) record_refusal(queued.write, std::nullopt);

    const Uuid uuid = queued.change.key.uuid();
    Departure& last = departures.by_key.try_emplace(uuid, Departure{std::move(queued.change.key), 0}).first->second;
    if (!queued.exact) last.id = std::max(last.id, queued.id);
  }
  database_.execute("DELETE FROM outbox WHERE id <= ? AND writer = ? AND sequence <= ? AND NOT set_aside", through,
                    receipt.writer, receipt.sequence);
}

std::vector<Queued> Outbox::following(ChangeId id) {
  return read_all(database_.query("SELECT * FROM outbox WHERE previous = ? AND previous > 0", id));
}

std::vector<Queued> Outbox::renames() {
  std::vector<Queued> all;
  for (Database::Rows rows = database_.query("SELECT * FROM outbox WHERE blob IS NOT NULL"); rows.next();) {
    if (Queued queued = read_queued(rows); queued.change.renamed_from) all.push_back(std::move(queued));
  }
  return all;
}

void Outbox::drop(const Queued& queued) {
  erase(queued.id);
  if (index_.last_change(queued.change.key.uuid()) == queued.id) index_.clear_queued(queued.change.key);
}

void Outbox::reject(const WriteId& write, const std::string& reason) {
  database_.transact([&] {
    const std::vector<Queued> changes = changes_of(write);
    if (!changes.empty() && changes.front().exact) record_refusal(write, reason);
    if (!changes.empty() && !changes.front().set_aside) notes_.set(kFlightNote, std::nullopt);
    for (const Queued& queued : changes) {
      if (queued.exact) {
        erase(queued.id);
      } else {
        set_aside(queued, reason);
      }
    }
  });
}

void Outbox::set_aside(const Queued& queued, const std::string& reason) {
  std::vector<Queued> later = following(queued.id);
  if (later.empty()) {
    database_.execute("UPDATE outbox SET set_aside = 1, rejection = ? WHERE id = ?", reason, queued.id);
    return;
  }
  Queued& next = later.front();
  next.change = merge(queued.change, std::move(next.change));
  next.previous = queued.previous;
  erase(queued.id);
  erase(next.id);
  insert(next);
}

void Outbox::retry_rejected() {
  if (rejected().empty()) return;
  database_.transact([&] {
    WriteId former;
    WriteId renewed;
    for (Queued& queued : rejected()) {
      // Later receipts cover the old id, though the write was never applied.
      if (queued.write != former) renewed = next_write();
      former = std::exchange(queued.write, renewed);
      erase(std::exchange(queued.id, 0));
      queued.set_aside = false;
      index_.set_queued(index_.find(queued.change.key.uuid()).value(), insert(queued));
    }
  });
}

std::vector<Queued> Outbox::rejected() {
  return read_all(database_.query("SELECT * FROM outbox WHERE set_aside ORDER BY id"));
}

bool Outbox::is_rejected(const Uuid& uuid) {
  const std::optional<Queued> queued = find(index_.last_change(uuid));
  return queued && queued->rejection;
}

Outbox::Summary Outbox::summary() {
  Database::Rows rows = database_.query("SELECT count(*), min(queued_at) FROM outbox WHERE NOT set_aside");
  if (!rows.next() || rows.is_null(1)) return {};
  return {static_cast<uint64_t>(rows.integer(0)), Time(Duration(rows.integer(1)))};
}

ChangeId Outbox::insert(const Queued& queued) {
  const ChangeId id = queued.id != 0 ? queued.id : std::max(last(), sent_through()) + 1;
  const std::optional<Value>& value = queued.change.value;
  database_.execute("INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?)", id, queued.write.writer,
                    queued.write.sequence, queued.previous, queued.queued_at.time_since_epoch().count(), queued.exact,
                    queued.rejection, value ? value->blob : std::optional<ObjectId>(), pack(queued.change));
  return id;
}

void Outbox::erase(ChangeId id) { database_.execute("DELETE FROM outbox WHERE id = ?", id); }

std::optional<Queued> Outbox::find(ChangeId id) {
  if (id == 0) return std::nullopt;
  Database::Rows rows = database_.query("SELECT * FROM outbox WHERE id = ?", id);
  return rows.next() ? read_queued(rows) : std::optional<Queued>();
}

std::vector<Queued> Outbox::changes_of(const WriteId& write) {
  return read_all(database_.query("SELECT * FROM outbox WHERE writer = ? AND sequence = ? ORDER BY id", write.writer,
                                  write.sequence));
}

}  // namespace gitkv::local
