#include "engine/relay/stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "engine/base/backoff.h"
#include "engine/base/error.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPageEntries = 32;
/// For batches that nobody announced. With the subscription's ping, an idle month costs under 90,000 commands.
constexpr Duration kIdleReadInterval = 1min;
constexpr Duration kAssemblyWaitMax = 10min;

void add_entries(Redis& redis, std::string_view name, std::string_view batch, const Patience& patience) {
  if (batch.size() <= kEntryBytesMax) {
    redis.call({{"XADD", name, "*", "batch", batch}}, patience);
    return;
  }
  const std::string whole = random_id();
  const std::string size = std::to_string(batch.size());
  for (size_t at = 0; at < batch.size(); at += kEntryBytesMax) {
    const std::string_view part = batch.substr(at, kEntryBytesMax);
    redis.call({{"XADD", name, "*", "part", part, "of", whole, "at", std::to_string(at), "size", size}}, patience);
  }
}

}  // namespace

void add_to_stream(Redis& redis, std::string_view store, std::string_view batch, const Patience& patience) {
  const std::string name = stream_name(store);
  add_entries(redis, name, batch, patience);
  try {
    redis.call({{"PUBLISH", name, ""}}, patience);
  } catch (const Error& error) {
    if (error.fault() != Fault::denied) throw;
    // The publisher will find the batch all the same, so its writer must not take it for unsent.
    throw Error(Fault::unreachable, error.what());
  }
}

StreamReader::StreamReader(const RedisAddress& address, std::string_view store, Receiver& receiver)
    : name_(stream_name(store)), receiver_(receiver), redis_(address), announcements_(address, name_) {}

void StreamReader::run(const Patience& patience) {
  Backoff backoff(100ms, 1min);
  while (!patience.exhausted()) {
    try {
      step(patience);
      backoff.reset();
    } catch (const Error& error) {
      if (patience.exhausted()) break;
      if (!is_passing(error) && error.fault() != Fault::would_block) throw;
      receiver_.report(error.what());
      patience.sleep(backoff.next());
      next_read_ = now();
    }
  }
  try {
    delete_finished(Patience(2s));
  } catch (const Error&) {
    // The next reader finds their receipts, and deletes them.
  }
}

void StreamReader::step(const Patience& patience) {
  delete_finished(patience);
  const bool is_due = now() >= next_read_;
  if (!announcements_.await(is_due ? 0ms : Patience::kCheckInterval, patience) && !is_due) return;
  next_read_ = read(patience) ? now() + kIdleReadInterval : now();
}

bool StreamReader::read(const Patience& patience) {
  const Reply page = redis_.call(
      {{"XRANGE", name_, cursor_ ? "(" + *cursor_ : "-", "+", "COUNT", std::to_string(kPageEntries)}}, patience);
  for (const Reply& entry : page.elements) {
    if (entry.elements.size() != 2) throw Error(Fault::unreachable, "Redis failed: it gave a malformed entry");
    take(entry.elements[0].text, entry.elements[1].elements);
    cursor_ = entry.elements[0].text;
  }
  if (page.elements.size() == kPageEntries) return false;
  std::erase_if(assemblies_, [&](const auto& named) {
    const bool is_abandoned = now() - named.second.last_grown > kAssemblyWaitMax;
    if (is_abandoned) std::ranges::copy(named.second.entries, std::back_inserter(finished_));
    return is_abandoned;
  });
  return true;
}

void StreamReader::take(const std::string& id, const std::vector<Reply>& fields) {
  std::map<std::string_view, std::string_view> named;
  for (size_t at = 0; at + 1 < fields.size(); at += 2) named[fields[at].text] = fields[at + 1].text;
  if (!named.contains("part")) return submit(named["batch"], {id});

  const std::string whole(named["of"]);
  Assembly& assembly = assemblies_[whole];
  const size_t size = std::min(parse_integer<uint64_t>(named["size"]).value_or(0), kBatchBytesMax + 1);
  if (assembly.entries.empty() || assembly.entries.back() != id) assembly.entries.push_back(id);
  // A part may have been added twice. After a missing one, the rest are of no use.
  if (parse_integer<size_t>(named["at"]) == assembly.text.size()) assembly.text += named["part"];
  assembly.last_grown = now();
  if (assembly.text.size() < size) return;
  submit(assembly.text, assembly.entries);
  assemblies_.erase(whole);
}

void StreamReader::submit(std::string_view batch, EntryIds entries) {
  try {
    std::shared_ptr<const Parcel> parcel = receiver_.submit(batch);
    submitted_.emplace_back(std::move(parcel), std::move(entries));
  } catch (const Error& error) {
    if (error.fault() != Fault::invalid && error.fault() != Fault::too_large) throw;
    receiver_.report(fmt::format("dropped the entry {}: {}", printable(entries.front()), error.what()));
    std::ranges::move(entries, std::back_inserter(finished_));
  }
}

void StreamReader::delete_finished(const Patience& patience) {
  std::erase_if(submitted_, [&](const auto& submission) {
    const bool is_finished = submission.first->is_finished;
    if (is_finished) std::ranges::copy(submission.second, std::back_inserter(finished_));
    return is_finished;
  });
  if (finished_.empty()) return;
  Redis::Command command{"XDEL", name_};
  command.insert(command.end(), finished_.begin(), finished_.end());
  redis_.call({command}, patience);
  finished_.clear();
}

}  // namespace gitkv::relay
