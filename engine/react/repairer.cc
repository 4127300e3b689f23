#include "engine/react/repairer.h"

#include <algorithm>
#include <utility>

#include "engine/react/sending.h"

namespace gitkv::react {

Repairer::Repairer(Store& store, const Rules& rules, const Options& options, const Departures& departures)
    : store_(store),
      rules_(rules),
      options_(options),
      graph_(rules),
      deletions_(store, graph_, departures),
      today_(ExpiryDay::of(store.exact_time())) {}

bool Repairer::is_ours(const Document& document) const { return options_.instance.owns(document.entry->key.uuid()); }

void Repairer::resume(const std::vector<const Entry*>& latest, const Resumption& resumption, const Patience& patience) {
  const bool doubts_all = options_.all || resumption.rules != rules_.fingerprint;
  DocumentSet changed;
  const auto load = [&](const Entry& entry, Content content) {
    Document& document = graph_.document_for(entry);
    lacks_password_ |= content.is_locked;
    graph_.update(document, entry, std::move(content), today_);
    if (doubts_all || entry.revision > resumption.repaired || entry.has_expired_by(today_)) changed.insert(&document);
  };
  read_contents(store_, latest, load, patience);
  recall_erased(resumption, changed);
  if (!doubts_all) graph_.add_dependents(changed, in_doubt_);
  in_doubt_.merge(changed);
}

void Repairer::recall_erased(const Resumption& resumption, DocumentSet& changed) {
  graph_.for_each([&](Document& document) {
    if (document.entry || document.key().size() > kKeyBytesMax) return;
    Entry deletion(store_.bind(Key::from_string(document.key())));
    if (!std::ranges::binary_search(resumption.targets, deletion.key.uuid())) return;
    deletion.revision = resumption.repaired.next();
    document.entry = std::move(deletion);
    changed.insert(&document);
  });
}

void Repairer::take(const std::vector<const Entry*>& latest, const Patience& patience) {
  expire();
  read_contents(
      store_, latest, [&](const Entry& entry, Content content) { take(entry, std::move(content)); }, patience);
  if (latest.empty() && in_doubt_.empty()) return;
  // What the remaining drafts rest on may have changed.
  for (const auto& [document, draft] : std::exchange(pending_, {})) {
    tally.was_overtaken |= is_ours(*document);
    in_doubt_.insert(draft.document);
    graph_.add_dependents(*document, draft.view(), document->view(), in_doubt_);
  }
}

void Repairer::take(const Entry& entry, Content content) {
  Document& document = graph_.document_for(entry);
  if (entry.derived) ++rewrites_[&document];
  if (!entry.derived) rewrites_ = decltype(rewrites_)();
  rejected_.erase(&document);
  lacks_password_ |= content.is_locked;

  // The others were last settled against its draft, if it has one.
  const auto draft = pending_.extract(&document);
  View before = draft ? draft.mapped().view() : document.view();
  const std::optional<JsonValue> former = graph_.update(document, entry, std::move(content), today_);
  if (!draft) before.value = former ? &*former : nullptr;
  const View after = document.view();

  const bool is_as_drafted = draft && entry.derived && before.is_present == after.is_present &&
                             before.is_encrypted == after.is_encrypted && same(before.value, after.value);
  if (draft && is_ours(document)) {
    tally.was_overtaken |= !is_as_drafted;
    if (is_as_drafted) ++(after.is_present ? tally.written : tally.deleted);
  }
  if (is_as_drafted) return;
  in_doubt_.insert(&document);
  graph_.add_dependents(document, before, after, in_doubt_);
}

void Repairer::expire() {
  const ExpiryDay today = ExpiryDay::of(store_.exact_time());
  if (today <= today_) return;
  today_ = today;
  graph_.for_each([&](Document& document) {
    if (document.is_present && document.entry->has_expired_by(today)) take(Entry(*document.entry), {});
  });
}

bool Repairer::settle(const Patience& patience) {
  if (in_doubt_.empty()) return false;
  const auto ours = [this](const Document& document) { return is_ours(document); };
  Settlement settlement = Settler(rules_, graph_, deletions_, ours, patience).settle(in_doubt_);
  in_doubt_.clear();
  stop_fights(settlement);
  for (auto& [document, problems] : settlement.problems) {
    if (!is_ours(*document)) continue;
    report(*document, std::move(problems));
    if (!settlement.looping.contains(document)) looping_.erase(document);
    if (settlement.looping.contains(document)) looping_.insert(document);
    if (!settlement.drafts.contains(document)) rejected_.erase(document);
  }
  pending_ = std::move(settlement.drafts);
  cascade_ = std::move(settlement.cascade);
  return true;
}

void Repairer::stop_fights(Settlement& settlement) {
  constexpr int kRewritesMax = 32;
  for (const auto& [document, count] : rewrites_) {
    const auto draft = count > kRewritesMax ? settlement.drafts.find(document) : settlement.drafts.end();
    if (draft == settlement.drafts.end() || !draft->second.value) continue;
    settlement.problems[document].push_back(endless_loop(differing_members(*document->value, *draft->second.value)) +
                                            "; does a reactor with other rules write there too?");
    settlement.looping.insert(document);
    settlement.drafts.erase(draft);
  }
}

void Repairer::report(const Document& document, std::vector<std::string> problems) {
  std::set<std::string> known = std::move(reported_[&document]);
  reported_.erase(&document);
  if (!problems.empty()) reported_[&document] = {problems.begin(), problems.end()};
  for (const std::string& problem : problems) {
    if (known.insert(problem).second) options_.warn(name_of(document.entry->key) + ": " + problem);
  }
}

bool Repairer::is_due(const Document& document) const {
  const auto rejected = rejected_.find(&document);
  return is_ours(document) && (rejected == rejected_.end() || now() >= rejected->second);
}

void Repairer::propose(const Patience& patience) {
  // A deletion comes before the repairs that rest on it.
  std::vector<const Draft*> drafts;
  for (const Document* document : cascade_) {
    if (pending_.contains(document) && is_due(*document)) drafts.push_back(&pending_.at(document));
  }
  // The rest go in the order of the index and of the log's runs, so that neighbours share their pages.
  std::vector<std::pair<Uuid, const Draft*>> repairs;
  for (const auto& [document, draft] : pending_) {
    if (draft.value && is_due(*document)) repairs.emplace_back(document->entry->key.uuid(), &draft);
  }
  std::ranges::sort(repairs);
  for (const auto& [uuid, draft] : repairs) drafts.push_back(draft);
  for (const Rejection& rejection : send_drafts(store_, drafts, patience)) {
    constexpr Duration kRejectedPause = std::chrono::minutes(5);
    const bool is_news =
        rejected_.insert_or_assign(&graph_.document_for(Entry(rejection.key)), now() + kRejectedPause).second;
    if (is_news) options_.warn(name_of(rejection.key) + ": it can't be repaired: " + rejection.reason);
  }
}

std::unordered_set<Uuid> Repairer::pending() const {
  std::unordered_set<Uuid> keys;
  for (const auto& [document, draft] : pending_) {
    if (is_due(*document)) keys.insert(document->entry->key.uuid());
  }
  return keys;
}

bool Repairer::is_consistent() const {
  return in_doubt_.empty() && pending_.empty() && given_up() == 0 && !lacks_password_;
}

std::vector<Uuid> Repairer::targets() {
  std::vector<Uuid> uuids;
  graph_.for_each([&](const Document& document) {
    if (document.is_present && !document.collection->incoming.empty()) uuids.push_back(document.entry->key.uuid());
  });
  std::ranges::sort(uuids);
  return uuids;
}

}  // namespace gitkv::react
