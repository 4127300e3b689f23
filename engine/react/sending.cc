#include "engine/react/sending.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/react/splice.h"

namespace gitkv::react {
namespace {

Edit rewrite(const Entry& entry, std::string text) {
  auto bytes = std::make_shared<const std::string>(std::move(text));
  Edit edit = Edit::put(entry.key, *bytes);
  edit.content->owner = std::move(bytes);
  edit.change.expires.emplace(entry.expires);  // Or a time to live would start again.
  if (entry.value.is_encrypted()) edit.change.encrypt = true;
  return edit;
}

std::vector<Edit> with_conditions(Edit edit, const Draft& draft) {
  edit.change.derived = true;
  edit.change.condition = Condition::unchanged(draft.document->entry);
  std::vector<Edit> edits{std::move(edit)};
  for (const Document* target : draft.severed) {
    if (target == draft.document) continue;
    edits.push_back({Change(target->entry->key, Change::Action::check), std::nullopt});
    edits.back().change.condition = Condition::absent();
  }
  return edits;
}

}  // namespace

std::vector<Rejection> send_drafts(Store& store, const std::vector<const Draft*>& drafts, const Patience& patience) {
  std::vector<Rejection> rejections;
  std::vector<std::vector<Edit>> writes;
  for (const Draft* draft : drafts) {
    const Entry& entry = *draft->document->entry;
    if (!draft->value) {
      writes.push_back(with_conditions({Change(entry.key, Change::Action::remove), std::nullopt}, *draft));
      continue;
    }
    std::string text = splice(*store.read(entry, patience), *draft->document->value, *draft->value);
    if (text.size() > kDocumentBytesMax || extent_of(*draft->value).depth > kDocumentDepthMax) {
      rejections.push_back({entry.key, "it would be over 16 MiB, or nest deeper than 128 levels; embed less"});
    } else {
      writes.push_back(with_conditions(rewrite(entry, std::move(text)), *draft));
    }
  }
  if (!writes.empty()) std::ranges::move(store.propose(std::move(writes), patience), std::back_inserter(rejections));
  return rejections;
}

}  // namespace gitkv::react
