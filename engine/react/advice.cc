#include "engine/react/advice.h"

#include <algorithm>
#include <utility>

#include "engine/react/graph.h"

namespace gitkv::react {
namespace {

/// The graph as it is now, and what happened to it on the way.
class Survey {
 public:
  Survey(Store& store, const Rules& rules, const Patience& patience) : graph_(rules) {
    std::vector<Entry> versions;
    store.history(patience).for_each([&](const Entry& entry) {
      if (collection_of(rules, entry) != nullptr) versions.push_back(entry);
    });
    std::vector<const Entry*> in_order;
    for (const Entry& version : versions) in_order.push_back(&version);
    read_contents(
        store, in_order, [&](const Entry& entry, Content content) { take(entry, std::move(content)); }, patience);
  }

  /// `field` is one of those that the reference embeds, or that its reverse list does.
  Advice advice_for(const Reference& reference, const Field& field, bool is_reverse) {
    const Collection* holders = is_reverse ? reference.to : reference.from;
    const Collection* sources = is_reverse ? reference.from : reference.to;
    Advice advice{holders->prefix,
                  (is_reverse ? reference.reverse->field.text + "[]" : reference.field.text) + "." + field.text};
    advice.holder_writes = user_writes_[holders];
    graph_.for_each([&](Document& document) {
      if (!document.value) return;
      if (document.collection == holders) ++advice.holders;
      if (document.collection != sources) return;
      const size_t copies = is_reverse ? present_targets(document, reference) : document.referrers[&reference].size();
      const JsonValue* original = field.find_in(*document.value);
      const uint64_t changes = changes_[{&document, &field}];
      advice.copies += copies;
      advice.bytes += original != nullptr ? copies * original->dump().size() : 0;
      advice.changes += changes;
      advice.rewrites += copies * changes;
    });
    return advice;
  }

 private:
  void take(const Entry& entry, Content content) {
    Document& document = graph_.document_for(entry);
    if (entry.exists() && !entry.derived) ++user_writes_[document.collection];
    const std::optional<JsonValue> former =
        graph_.update(document, entry, std::move(content), ExpiryDay::of(wall_time()));
    if (!former || !document.value) return;
    const auto count_changes = [&](const Embedding& embedding) {
      for (const Field& field : embedding.embed) {
        // Filling in what was missing is part of the insertion.
        const JsonValue* before = field.find_in(*former);
        if ((before != nullptr || !entry.derived) && !same(before, field.find_in(*document.value)))
          ++changes_[{&document, &field}];
      }
    };
    for (const Reference* reference : document.collection->incoming) count_changes(*reference);
    for (const Reference& reference : document.collection->references) {
      if (reference.reverse) count_changes(*reference.reverse);
    }
  }

  [[nodiscard]] size_t present_targets(const Document& document, const Reference& reference) const {
    return std::ranges::count_if(graph_.named_in(&*document.value, reference.field, *reference.to),
                                 &Document::is_present);
  }

  Graph graph_;
  std::map<const Collection*, uint64_t> user_writes_;
  std::map<std::pair<const Document*, const Field*>, uint64_t> changes_;
};

}  // namespace

double Advice::lookups_saved() const { return holders == 0 ? 0 : double(copies) / double(holders); }

double Advice::break_even() const {
  return rewrites == 0
             ? 0
             : kLookupsPerRewrite * double(rewrites) / (lookups_saved() * double(std::max(holder_writes, holders)));
}

bool Advice::is_worth_it(double reads_per_write) const { return !is_too_large() && break_even() <= reads_per_write; }

std::vector<Advice> advise(Store& store, const Rules& rules, const Patience& patience) {
  store.refresh(patience);
  Survey survey(store, rules, patience);
  std::vector<Advice> all;
  for (const Collection& collection : rules.collections) {
    for (const Reference& reference : collection.references) {
      for (const Field& field : reference.embed) all.push_back(survey.advice_for(reference, field, false));
      if (!reference.reverse) continue;
      for (const Field& field : reference.reverse->embed) all.push_back(survey.advice_for(reference, field, true));
    }
  }
  return all;
}

}  // namespace gitkv::react
