#include "engine/store.h"

#include <thread>

#include <algorithm>
#include "engine/background.h"
#include "engine/record/expiry.h"
#include "engine/sources/stale_view.h"

namespace gitkv {

using namespace std::chrono_literals;

Path Store::Options::default_state_root() {
  if (const auto named = environment("GITKV_STATE_DIR")) return std::filesystem::absolute(*named);
  return xdg_directory("XDG_STATE_HOME", ".local/state") / "gitkv";
}

Address Store::default_address() {
  return Address::parse((xdg_directory("XDG_DATA_HOME", ".local/share") / "gitkv/default.git").native());
}

Store::Store(const Address& address, const Options& options) : parts_(std::make_unique<Parts>(address, options)) {
  try {
    parts_->state.drafts.recover();
  } catch (const Error& error) {
    // The store can still be read, and nothing can be written ahead of them.
    if (error.fault() != Fault::no_space) throw;
  }
}

Store::~Store() {
  parts_->state.drafts.stop();
  background_.reset();
  try {
    parts_->state.cache.trim_finally();
    parts_->state.scrub_if_due();
  } catch (const Error&) {
    // The next process to add a value trims instead.
  }
}

const Address& Store::address() const { return parts_->remote.address(); }

const Path& Store::state_directory() const { return parts_->state.directory.path(); }

bool Store::is_known() { return parts_->roster.shown_head().has_value(); }

void Store::start_upkeep(const Upkeep& upkeep) { background_ = std::make_unique<Background>(*parts_, upkeep); }

void Store::stop_upkeep() {
  // First, since whoever finds us gone may queue the journal for us.
  parts_->state.drafts.queue();
  background_.reset();
  parts_->state.drafts.recover();
}

bool Store::is_attended() { return parts_->state.directory.is_anyone_present(); }

Catalog Store::present() {
  try {
    parts_->state.drafts.queue();
  } catch (const Error&) {
    // A full disk is no reason to withhold the rest, and the status has it.
  }
  return {parts_->state.database, parts_->sealing};
}

std::optional<Record> Store::find(const Uuid& uuid) {
  std::optional<Record> record = parts_->state.drafts.find(uuid);
  if (!record || !record->is_present_on(ExpiryDay::of(wall_time()))) return std::nullopt;
  parts_->sealing.reveal(*record);
  return record;
}

bool Store::is_directory(std::string_view path) {
  if (path.empty()) return true;
  if (parts_->state.drafts.any_released_beneath(path))
    return find(bind(Key::directory(path)).uuid()) || present().is_directory(path);
  const auto ask = [&] { return Catalog(parts_->state.database, parts_->sealing).is_directory(path); };
  // Any write may change the answer.
  if (parts_->state.database.is_in_transaction()) return ask();
  return parts_->directories.get(std::to_string(ExpiryDay::of(wall_time()).number).append(" ").append(path), ask);
}

Key Store::bind(Key key) { return parts_->sealing.bind(std::move(key)); }

Published Store::find_published(const Uuid& uuid) {
  std::optional<Entry> entry = parts_->state.index.published(uuid);
  if (entry) parts_->sealing.reveal(*entry);
  return {entry && entry->is_present_on(ExpiryDay::of(parts_->exact_time())) ? entry : std::nullopt,
          Condition::unchanged(entry)};
}

std::optional<Key> Store::key_of(const Uuid& uuid) {
  std::optional<Record> record = parts_->state.drafts.find(uuid);
  if (record) parts_->sealing.reveal(record->key);
  return record && record->key.space() != Key::Space::directory ? record->key : std::optional<Key>();
}

std::string_view Store::state_of(const Record& record) {
  if (!record.queued) return "published";
  present();
  // It is a change by hand, or from a cache, that the index only shows.
  if (parts_->state.index.last_change(record.key.uuid()) == 0) return "published";
  return parts_->state.outbox.is_rejected(record.key.uuid()) ? "rejected" : "queued";
}

std::optional<std::string> Store::url_of(const Uuid& uuid) { return parts_->roster.url_of(uuid); }

Bytes Store::read(const Entry& entry, const Patience& patience) { return parts_->contents.read(entry, patience); }

Bytes Store::read_cached(const Entry& entry) {
  std::optional<std::string> bytes = parts_->state.drafts.read(entry);
  if (!bytes) bytes = parts_->state.cache.get(entry.value);
  return bytes ? parts_->contents.open(entry, std::make_shared<const std::string>(std::move(*bytes))) : nullptr;
}

void Store::prefetch(const std::vector<Value>& values, const Patience& patience) {
  parts_->state.drafts.queue();
  parts_->state.cache.trim();
  parts_->values.prefetch(values, patience);
}

void Store::for_each_value(const std::vector<Record>& records, const Patience& patience,
                           const std::function<void(const Record&, const Bytes&)>& visit) {
  constexpr uint64_t kPageBytes = 16 << 20;
  constexpr size_t kPageValues = 4000;
  for (size_t done = 0; done < records.size();) {
    std::vector<Value> page;
    for (uint64_t bytes = 0; done + page.size() < records.size() && bytes < kPageBytes && page.size() < kPageValues;) {
      bytes += page.emplace_back(records[done + page.size()].value).size;
    }
    prefetch(page, patience);
    for (const size_t end = done + page.size(); done < end; ++done) {
      visit(records[done], records[done].value.blob ? read(records[done], patience) : nullptr);
    }
  }
}

uint64_t Store::version() {
  return parts_->state.database.version() + parts_->state.drafts.version() + ExpiryDay::of(wall_time()).number;
}

Status Store::status() {
  local::State& state = parts_->state;
  Status status{.store = address().text, .state_directory = state_directory()};
  if (const std::optional<log::Position> position = state.index.position()) {
    status.revision = position->head.revision;
    status.published = position->head.time;
    status.records = position->head.totals.records;
    status.bytes = position->head.totals.bytes;
  }
  const Catalog catalog = present();
  status.stale = sources::StaleView(state).status();
  const local::Outbox::Summary queue = state.outbox.summary();
  status.queued = queue.changes;
  status.oldest_queued = queue.oldest;
  status.rejected = rejections();
  for (const Record& loser : catalog.conflicts()) status.conflicts.push_back({loser.key.contested(), loser});
  status.last_error = parts_->last_error();
  status.sources = parts_->values.health();
  return status;
}

uint64_t Store::queue_length() { return parts_->state.outbox.summary().changes; }

std::vector<Rejection> Store::rejections() {
  std::vector<Rejection> all;
  for (local::Queued& queued : parts_->state.outbox.rejected()) {
    parts_->sealing.reveal(queued.change.key);
    all.push_back({queued.change.key, *queued.rejection});
  }
  return all;
}

void Store::write(std::vector<Edit> edits) {
  require_writable();
  parts_->state.drafts.queue();
  for (const Edit& edit : edits) {
    if (edit.content && !background_)
      require_sendable(edit.change.append ? edit.change.append->size() : edit.content->bytes.size());
  }
  parts_->contents.prepare(edits, wall_time());
  parts_->state.outbox.add(std::move(edits));
}

void Store::move(const Record& record, const Key& to, const Patience& patience) {
  parts_->state.drafts.queue();
  Change departure(record.key, Change::Action::remove);
  departure.base = Base::of(record);
  if (record.value.is_encrypted()) departure.encrypt = true;  // The name stays so, for an editor that makes it again.
  write({parts_->contents.arrival(record, bind(to), patience), {std::move(departure), std::nullopt}});
}

void Store::together(const std::function<void()>& work) {
  parts_->state.drafts.queue();
  parts_->state.database.transact(work);
}

void Store::expect_bulk_work(uint64_t new_keys) {
  // Enough for the indexes. More would only be fresh memory, which is slow to get, for pages that are used once.
  constexpr uint64_t kIndexBytesPerKey = 160;
  const std::optional<log::Position> position = parts_->state.index.position();
  const uint64_t keys = new_keys + (position ? position->head.totals.records : 0);
  parts_->state.database.set_cache_size(std::clamp<uint64_t>(keys * kIndexBytesPerKey, 40 << 20, 160 << 20));
}

void Store::flush() {
  parts_->state.drafts.queue();
  parts_->state.database.sync();
}

uint64_t Store::keep_draft(uint64_t number, Edit edit) {
  require_writable();
  parts_->contents.prepare(edit, wall_time());
  return parts_->state.drafts.hold(number, edit);
}

void Store::discard_draft(uint64_t number) { parts_->state.drafts.discard(number); }

Entry Store::release_draft(uint64_t number) { return parts_->state.drafts.release(number); }

void Store::flush_drafts() { parts_->state.drafts.sync(); }

void Store::await_drafts() {
  try {
    parts_->state.drafts.await_closing(Patience(3s));
  } catch (const Error& error) {
    if (error.fault() != Fault::no_space) throw;
  }
}

void Store::require_writable() const {
  if (parts_->read_only) throw Error(Fault::read_only, "the store is open for reading only");
}

}  // namespace gitkv
