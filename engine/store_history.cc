// The methods of Store that read the past, or erase it.

#include <fmt/core.h>

#include <algorithm>
#include "engine/parts.h"

namespace gitkv {

Moment Store::resolve(const When& when, const Patience& patience) { return parts_->history.resolve(when, patience); }

Catalog Store::at(const Moment& moment, const Patience& patience) {
  parts_->history.cover(moment.revision, patience);
  return present().at(moment);
}

History Store::history(const Patience& patience) { return parts_->history.current(patience); }

Collected Store::collect_garbage(bool trust_clock, const Patience& patience) {
  require_writable();
  publish(patience);
  parts_->scan_refs(patience);
  refresh(patience);  // It checks the retention's signature.
  const Collected collected = parts_->collector.collect(trust_clock, patience);
  parts_->state.scrub_if_due();
  return collected;
}

Purged Store::purge(const Key& key, const Patience& patience) {
  require_writable();
  await_drafts();
  publish(patience);
  parts_->scan_refs(patience);
  transact(
      [&] {
        std::vector<Edit> edits;
        const Published published = find_published(key.uuid());
        // A commit that was made by hand has the earlier values for its ancestors.
        if (published.entry && published.entry->commit) {
          if (published.entry->value.is_plaintext()) require_readable(*published.entry);
          edits.push_back({Change::copy_of(*published.entry, key), std::nullopt});
          edits.back().change.condition = published.unchanged;
        }
        if (const std::optional<Entry> expired =
                published.entry ? std::nullopt : parts_->state.index.published(key.uuid());
            expired && expired->exists()) {
          edits.push_back({Change(key, Change::Action::remove), std::nullopt});
          edits.back().change.base = Base::of(expired);
          edits.back().change.condition = published.unchanged;
        }
        return edits;
      },
      patience);

  for (const Record& loser : present().conflicts()) {
    if (loser.key.contested() == key) write({{Change(loser.key, Change::Action::remove), std::nullopt}});
  }
  publish(patience);
  Purged purged = parts_->collector.purge(key, patience);
  parts_->state.scrub_if_due();
  return purged;
}

Store::News Store::news(Bookmark& bookmark, const Patience& patience) {
  refresh(patience);
  local::Index& index = parts_->state.index;
  std::optional<log::Position> tip = index.position();
  if (!tip) throw Error(Fault::no_store, "the store has no log to follow; start one with `gitkv init`");
  News news{.is_whole = !bookmark || bookmark->head.epoch != tip->head.epoch};
  if (news.is_whole) {
    together([&] {
      tip = index.position().value();
      index.for_each_published([&](const Entry& entry) { news.entries.push_back(entry); });
    });
  } else if (tip->commit != bookmark->commit) {
    news.entries = log::Slice(parts_->remote, tip->commit, *bookmark, {.past = true}, patience).entries();
  }
  for (Entry& entry : news.entries) parts_->sealing.reveal(entry);
  const size_t newest = std::ranges::count_if(
      news.entries, [&](const Entry& entry) { return entry.revision == tip->head.revision && !entry.derived; });
  news.is_cut = newest >= publish::HostLimits::of(address()).changes_per_push(tip->head);
  news.store_id = tip->head.store;
  news.revision = tip->head.revision;
  bookmark = std::make_shared<const log::Position>(std::move(*tip));
  return news;
}

void Store::watch(std::optional<Revision> since, const std::function<void(const std::vector<Entry>&)>& deliver,
                  const std::function<void(const std::string&)>& report, const Patience& patience) {
  std::optional<log::Position> reached = parts_->state.index.position();
  if (!reached) throw Error(Fault::no_store, "the store has no log to watch; start one with `gitkv init`");
  const auto pass_on = [&](const log::Slice& slice, Revision after) {
    const log::Head& head = slice.tip().head;
    if (after < head.retained_from) {
      throw Error(Fault::not_retained,
                  fmt::format("there is a gap after revision {}: {}", after.number, read::not_retained(head).what()));
    }
    if (head.epoch > after.next())
      report(fmt::format("revision {} erased some keys' history, so their changes may be missing", head.epoch.number));
    std::vector<Entry> entries = slice.entries();
    std::erase_if(entries, [&](const Entry& entry) { return entry.revision <= after; });
    for (Entry& entry : entries) parts_->sealing.reveal(entry);
    deliver(entries);
  };
  if (since > reached->head.revision) {
    throw Error(Fault::invalid, fmt::format("the store is only at revision {}", reached->head.revision.number));
  }
  if (since) pass_on(log::Slice(parts_->remote, reached->commit, *since, {.past = true}, {}), *since);

  const Duration interval = publish::HostLimits::of(address()).max_age;
  relay::NoticeListener notices(parts_->state.index);
  for (std::string reported; notices.rest(interval, patience), !patience.exhausted();) {
    try {
      const ObjectId tip = git::target(parts_->follower.list_log_refs(patience), log::kLogRef);
      if (tip == reached->commit) continue;
      if (!tip) throw log::Diverged("the store's log is missing");
      const log::Slice slice(parts_->remote, tip, *reached, {.past = true}, patience);
      if (slice.tip().head.keys != reached->head.keys) parts_->refresh(patience);
      pass_on(slice, reached->head.revision);
      reached = slice.tip();
      reported.clear();
    } catch (const Error& error) {
      if (!is_passing(error) && error.fault() != Fault::no_store) throw;
      if (!patience.exhausted() && std::exchange(reported, error.what()) != error.what()) report(reported);
    }
  }
}

}  // namespace gitkv
