#include "engine/local/drafts.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/error.h"

namespace gitkv::local {
namespace {

using namespace std::chrono_literals;

/// The kernel tells a mount of a file's last close only after that close has returned, but not this much after.
constexpr Duration kClosingTimeMax = 500ms;

std::string progress_note(const std::string& writer) { return "drafts of " + writer; }

/// A note that says "SERIAL NUMBER@TIME...": all before the serial is done with, but for the drafts that are held.
struct Progress {
  explicit Progress(const std::optional<std::string>& note) {
    std::string_view rest = note ? std::string_view(*note) : "";
    through = parse_integer<uint64_t>(take_until(rest, ' ')).value_or(0);
    while (!rest.empty()) {
      const uint64_t number = parse_integer<uint64_t>(take_until(rest, '@')).value_or(0);
      held[number] = from_unix_milliseconds(parse_integer<int64_t>(take_until(rest, ' ')).value_or(0));
    }
  }

  uint64_t through = 0;
  std::map<uint64_t, Time> held;
};

Edit edit_of(const Journal::Item& item, std::string_view bytes) {
  return {item.change, item.content ? Edit::Content{*item.content, bytes} : std::optional<Edit::Content>()};
}

}  // namespace

uint64_t Drafts::hold(uint64_t number, const Edit& edit) {
  constexpr size_t kReleasedMax = 8192;
  if (std::unique_lock lock(mutex_); released_.size() >= kReleasedMax) {
    lock.unlock();
    queue();
  }
  const std::scoped_lock lock(mutex_);
  if (!journal_) journal_.emplace(directory_.journal(writer_), 1);
  if (number == 0) number = journal_->end();
  held_.insert_or_assign(number, Draft{journal_->append(number, edit), wall_time()});
  return number;
}

void Drafts::discard(uint64_t number) {
  if (const std::scoped_lock lock(mutex_); held_.erase(number) == 0) return;
  try {
    queue(true);
  } catch (const Error&) {
    // `tidy` notes it once the disk allows.
  }
}

Entry Drafts::release(uint64_t number) {
  std::unique_lock lock(mutex_);
  const Key key = held_.at(number).item.change.key;
  lock.unlock();
  const std::optional<Record> seen = find(key.uuid());

  lock.lock();
  const Journal::Item& item = held_.at(number).item;
  Entry entry = Outbox::preview(seen, item.change, item.content);
  released_.push_back(std::move(held_.extract(number).mapped()));
  released_keys_.insert_or_assign(key.uuid(), Released{entry, &released_.back()});
  const std::string path = key.string().value_or("");
  for (std::string_view above = parent_path(path); !above.empty() && released_directories_.emplace(above).second;)
    above = parent_path(above);
  ++releases_;
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { queue_as_they_come(stop); });
  if (released_.size() == 1) has_released_.notify_one();
  return entry;
}

std::optional<Record> Drafts::find(const Uuid& uuid) {
  if (const std::scoped_lock lock(mutex_); released_keys_.contains(uuid))
    return Record(released_keys_.at(uuid).entry, true);
  return index_.find(uuid);
}

std::optional<std::string> Drafts::read(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  if (!released_keys_.contains(entry.key.uuid())) return std::nullopt;
  const auto draft = std::find_if(released_.rbegin(), released_.rend(),
                                  [&](const Draft& each) { return each.item.content == entry.value; });
  return draft == released_.rend() ? std::optional<std::string>() : journal_->bytes_of(draft->item);
}

bool Drafts::any_released_beneath(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  return released_directories_.contains(path);
}

void Drafts::queue() { queue(false); }

void Drafts::queue(bool notes_progress) {
  if (database_.is_in_transaction()) return;
  const std::scoped_lock turn(queueing_);
  std::unique_lock lock(mutex_);
  if (!journal_ || (released_.empty() && !(notes_progress && noted_ != progress()))) return;
  // A deque's items stay where they are as it grows.
  std::vector<const Draft*> batch;
  for (const Draft& draft : released_) batch.push_back(&draft);
  const std::string note = progress();
  lock.unlock();
  try {
    database_.transact([&] {
      for (const Draft* draft : batch) outbox_.add({edit_of(draft->item, journal_->bytes_of(draft->item))});
      notes_.set(progress_note(writer_), note);
    });
  } catch (const Error& error) {
    lock.lock();
    if (!batch.empty())
      failure_ = batch.front()->item.change.key.display() + " is kept here, and can't be queued yet: " + error.what();
    throw;
  }
  lock.lock();
  failure_.reset();
  noted_ = note;
  for (const Draft* draft : batch) {
    const auto key = released_keys_.find(draft->item.change.key.uuid());
    if (key->second.last == draft) released_keys_.erase(key);
    released_.pop_front();
  }
  if (released_.empty()) released_directories_.clear();
}

void Drafts::queue_as_they_come(const std::stop_token& stop) {
  const auto any_released = [&] { return !released_.empty(); };
  for (std::unique_lock lock(mutex_); has_released_.wait(lock, stop, any_released) && !stop.stop_requested();
       lock.lock()) {
    // A commit costs as much as dozens of drafts, so a burst gets longer to gather.
    const Duration pause = released_.size() < 32 ? 10ms : 40ms;
    lock.unlock();
    try {
      queue();
      std::this_thread::sleep_for(pause);
    } catch (const std::exception&) {
      std::this_thread::sleep_for(100ms);  // `failure` has it.
    }
  }
}

void Drafts::sync() {
  const std::scoped_lock turn(queueing_);
  if (const std::scoped_lock lock(mutex_); held_.empty()) return;
  journal_->sync();
  if (!std::exchange(is_journal_synced_, true)) sync_path(directory_.journal(writer_).parent_path());
}

void Drafts::tidy() {
  constexpr uint64_t kCheapToCopyBytes = 1 << 20;
  queue(true);  // So that others don't wait for drafts that are held for long.
  const std::scoped_lock turn(queueing_);
  // What is dropped must be as safe in the database as it was here.
  if (is_journal_synced_) database_.sync();
  const std::scoped_lock lock(mutex_);
  if (!journal_ || journal_->size() == 0) return;
  std::vector<Draft*> needed;
  for (Draft& draft : released_) needed.push_back(&draft);
  for (auto& [number, draft] : held_) needed.push_back(&draft);
  uint64_t needed_bytes = 0;
  for (const Draft* draft : needed) needed_bytes += draft->item.size;
  if (needed.empty()) {
    is_journal_synced_ = false;
    return journal_->clear();
  }
  if (needed_bytes == journal_->size() || (needed_bytes > kCheapToCopyBytes && needed_bytes > journal_->size() / 2))
    return;

  const Path path = directory_.journal(writer_);
  const TemporaryDirectory nursery(directory_.path());
  Journal fresh(nursery.path() / "journal", journal_->end());
  std::vector<Journal::Item> items;
  for (const Draft* draft : needed)
    items.push_back(fresh.append(draft->item.number, edit_of(draft->item, journal_->bytes_of(draft->item))));
  if (is_journal_synced_) fresh.sync();
  std::filesystem::rename(nursery.path() / "journal", path);
  journal_ = std::move(fresh);
  for (size_t at = 0; at < needed.size(); ++at) needed[at]->item = std::move(items[at]);
  if (is_journal_synced_) sync_path(path.parent_path());
}

std::optional<std::string> Drafts::failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::string Drafts::progress() const {
  std::string note = std::to_string(journal_->end());
  for (const auto& [number, draft] : held_) note += fmt::format(" {}@{}", number, unix_milliseconds(draft.held_at));
  return note;
}

void Drafts::recover() {
  for (const std::string& writer : directory_.journal_writers()) {
    if (!directory_.is_present(writer)) recover(writer);
  }
}

void Drafts::recover(const std::string& writer) {
  const Path path = directory_.journal(writer);
  if (writer == writer_) {
    queue();
    const std::scoped_lock lock(queueing_, mutex_);
    held_.clear();
    noted_.clear();
    journal_.reset();
  }
  const FileLock turn(directory_.path() / "recovery", {});
  if (!std::filesystem::exists(path)) return;
  database_.transact([&] {
    const Progress progress(notes_.get(progress_note(writer)));
    // Only the last version of a draft counts.
    std::set<uint64_t> superseded;
    std::map<uint64_t, uint64_t> last_version;
    Journal::read(path, [&](const Journal::Item& item, const Edit& /*edit*/) {
      if (const auto [last, is_first] = last_version.try_emplace(item.number, item.serial); !is_first)
        superseded.insert(std::exchange(last->second, item.serial));
    });
    Journal::read(path, [&](const Journal::Item& item, const Edit& edit) {
      if (!superseded.contains(item.serial) && (item.serial >= progress.through || progress.held.contains(item.number)))
        outbox_.add({edit});
    });
    notes_.set(progress_note(writer), std::to_string(Journal::end_of(path)));
  });
  database_.sync();
  std::filesystem::remove(path);
  sync_path(path.parent_path());
  notes_.set(progress_note(writer), std::nullopt);
}

bool Drafts::await_closing(const Patience& patience) {
  const Time called = wall_time();
  return std::ranges::all_of(directory_.journal_writers(), [&](const std::string& writer) {
    const Path path = directory_.journal(writer);
    const uint64_t end = Journal::end_of(path);
    return patience.await([&] {
      const Progress progress(notes_.get(progress_note(writer)));
      if (progress.through < end) {
        if (!directory_.is_present(writer)) recover(writer);
        return !std::filesystem::exists(path);
      }
      const Time recently = wall_time() - kClosingTimeMax;
      return std::ranges::none_of(progress.held,
                                  [&](const auto& held) { return held.second > recently && held.second <= called; });
    });
  });
}

}  // namespace gitkv::local
