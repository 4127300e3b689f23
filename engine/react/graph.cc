#include "engine/react/graph.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gitkv::react {
namespace {

/// Whether copies of `fields` would be the same from either.
bool look_alike(View one, View other, const Fields& fields) {
  return one.value != nullptr && other.value != nullptr && one.is_encrypted == other.is_encrypted &&
         have_same_fields(*one.value, *other.value, fields);
}

}  // namespace

Document& Graph::document_for(const Entry& entry) {
  const Collection& collection = *collection_of(rules_, entry);
  return document_for(collection, entry.key.string()->substr(collection.prefix.size()));
}

Document& Graph::document_for(const Collection& collection, const std::string& id) {
  const auto [found, is_new] = documents_[&collection].try_emplace(id);
  if (is_new) found->second = {&collection, id};
  return found->second;
}

Document* Graph::find(const Collection& collection, const std::string& id) const {
  auto& by_id = documents_[&collection];
  const auto found = by_id.find(id);
  return found != by_id.end() ? &found->second : nullptr;
}

std::optional<JsonValue> Graph::update(Document& document, const Entry& entry, Content content, ExpiryDay today) {
  document.entry = entry;
  document.is_present = entry.is_present_on(today);
  if (!document.is_present) content = {};
  for (const Reference& reference : document.collection->references) {
    DocumentSet former = named_in(document.view().value, reference.field, *reference.to);
    for (const JsonValue* value : reference.field.values_in(content.value ? *content.value : kNothing)) {
      const std::string* id = id_in(*value);
      if (id == nullptr) continue;
      Document& target = document_for(*reference.to, *id);
      if (former.erase(&target) == 0) target.referrers[&reference].insert(&document);
    }
    for (Document* target : former) target->referrers[&reference].erase(&document);
  }
  document.flaw = std::move(content.flaw);
  return std::exchange(document.value, std::move(content.value));
}

void Graph::for_each(const std::function<void(Document&)>& visit) {
  for (const Collection& collection : rules_.collections) {
    for (auto& [id, document] : documents_[&collection]) visit(document);
  }
}

DocumentSet Graph::named_in(const JsonValue* value, const Field& field, const Collection& collection) const {
  DocumentSet named;
  if (value == nullptr) return named;
  for (const JsonValue* reference : field.values_in(*value)) {
    const std::string* id = id_in(*reference);
    if (Document* document = id != nullptr ? find(collection, *id) : nullptr) named.insert(document);
  }
  return named;
}

void Graph::add_dependents(const Document& document, View before, View after, DocumentSet& dependents) const {
  for (const auto& [reference, referrers] : document.referrers) {
    if (!look_alike(before, after, reference->embed)) dependents.insert(referrers.begin(), referrers.end());
  }
  for (const Reference& reference : document.collection->references) {
    if (!reference.reverse) continue;
    const DocumentSet former = named_in(before.value, reference.field, *reference.to);
    const DocumentSet present = named_in(after.value, reference.field, *reference.to);
    const auto sink = std::inserter(dependents, dependents.end());
    if (look_alike(before, after, reference.reverse->embed)) {
      std::ranges::set_symmetric_difference(former, present, sink, ByKey());
    } else {
      std::ranges::set_union(former, present, sink, ByKey());
    }
  }
}

void Graph::add_dependents(const DocumentSet& changed, DocumentSet& dependents) {
  if (changed.empty()) return;
  for (const Document* document : changed) add_dependents(*document, {}, document->view(), dependents);
  // Whom they used to refer to shows in the reverse lists.
  for_each([&](Document& holder) {
    for (const Reference* reference : holder.collection->incoming) {
      const JsonValue* list =
          holder.value && reference->reverse ? reference->reverse->field.find_in(*holder.value) : nullptr;
      const auto is_stale = [&](const JsonValue& listed) {
        const std::string* id = id_in(listed);
        Document* referrer = id != nullptr ? find(*reference->from, *id) : nullptr;
        return referrer == nullptr || !referrer->is_present || changed.contains(referrer);
      };
      if (list != nullptr && std::ranges::any_of(list->children, is_stale)) dependents.insert(&holder);
    }
  });
}

}  // namespace gitkv::react
