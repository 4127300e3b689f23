#include "engine/store.h"

#include <thread>

#include "engine/background.h"
#include "engine/record/expiry.h"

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
  parts_->state.drafts.recover(parts_->state.directory);
}

Store::~Store() {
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

bool Store::is_known() { return parts_->state.index.position().has_value(); }

void Store::start_upkeep(const Upkeep& upkeep) { background_ = std::make_unique<Background>(*parts_, upkeep); }

void Store::stop_upkeep() {
  background_.reset();
  parts_->state.drafts.recover(parts_->state.directory);
}

bool Store::is_attended() { return parts_->state.directory.is_anyone_present(); }

Catalog Store::present() { return {parts_->state.database, parts_->sealing}; }

Key Store::bind(Key key) { return parts_->sealing.bind(std::move(key)); }

Published Store::find_published(const Uuid& uuid) {
  std::optional<Entry> entry = parts_->state.index.published(uuid);
  if (entry) parts_->sealing.reveal(*entry);
  return {entry && entry->is_present_on(ExpiryDay::of(parts_->exact_time())) ? entry : std::nullopt,
          Condition::unchanged(entry)};
}

std::optional<Key> Store::key_of(const Uuid& uuid) {
  std::optional<Record> record = parts_->state.index.find(uuid);
  if (record) parts_->sealing.reveal(record->key);
  return record && record->key.space() != Key::Space::directory ? record->key : std::optional<Key>();
}

std::string_view Store::state_of(const Record& record) {
  if (!record.queued) return "published";
  return parts_->state.outbox.is_rejected(record.key.uuid()) ? "rejected" : "queued";
}

Bytes Store::read(const Entry& entry, const Patience& patience) { return parts_->contents.read(entry, patience); }

Bytes Store::read_cached(const Entry& entry) {
  std::optional<std::string> bytes = parts_->state.cache.get(entry.value);
  return bytes ? parts_->contents.open(entry, std::make_shared<const std::string>(std::move(*bytes))) : nullptr;
}

void Store::prefetch(const std::vector<Value>& values, const Patience& patience) {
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

uint64_t Store::version() { return parts_->state.database.version() + ExpiryDay::of(wall_time()).number; }

Status Store::status() {
  local::State& state = parts_->state;
  Status status{.store = address().text, .state_directory = state_directory()};
  if (const std::optional<log::Position> position = state.index.position()) {
    status.revision = position->head.revision;
    status.published = position->head.time;
    status.records = position->head.totals.records;
    status.bytes = position->head.totals.bytes;
  }
  const local::Outbox::Summary queue = state.outbox.summary();
  status.queued = queue.changes;
  status.oldest_queued = queue.oldest;
  status.rejected = rejections();
  for (const Record& loser : present().conflicts()) status.conflicts.push_back({loser.key.contested(), loser});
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
  parts_->contents.prepare(edits, wall_time());
  parts_->state.outbox.add(std::move(edits));
}

void Store::move(const Record& record, const Key& to, const Patience& patience) {
  Change departure(record.key, Change::Action::remove);
  departure.base = Base::of(record);
  write({parts_->contents.arrival(record, bind(to), patience), {std::move(departure), std::nullopt}});
}

void Store::together(const std::function<void()>& work) { parts_->state.database.transact(work); }

void Store::flush() { parts_->state.database.sync(); }

void Store::keep_draft(uint64_t number, const Edit& edit) {
  std::vector<Edit> edits{edit};
  parts_->contents.prepare(edits, wall_time());
  parts_->state.drafts.keep(number, edits.front());
}

void Store::discard_draft(uint64_t number) { parts_->state.drafts.discard(number); }

void Store::await_drafts() {
  // The kernel tells a mount of a file's last close only after that close has returned.
  const Time called = wall_time();
  while (parts_->state.drafts.any_between(wall_time() - 500ms, called)) std::this_thread::sleep_for(2ms);
}

void Store::require_writable() const {
  if (parts_->read_only) throw Error(Fault::read_only, "the store is open for reading only");
}

}  // namespace gitkv
