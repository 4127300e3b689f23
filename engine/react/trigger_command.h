#pragma once

#include "engine/react/content.h"

namespace gitkv::react {

/// One change of one document, as triggers see it.
struct Event {
  /// The version that brought it.
  Entry entry;
  /// Nothing before an insertion, and after a deletion.
  std::optional<JsonValue> before;
  std::optional<JsonValue> after;
  bool is_secret = false;
  /// It is the deletion of a document whose versions have been erased.
  bool ends_erased = false;
};

/// Whether the event changes something that the trigger watches.
bool concerns(const Event& event, const Trigger& trigger);

/// Runs the trigger's command once, in `directory`. Throws unless it succeeds, with words that are fit for a log.
void run_trigger(const Trigger& trigger, const Event& event, const Path& directory, const Address& store,
                 const Patience& patience);

}  // namespace gitkv::react
