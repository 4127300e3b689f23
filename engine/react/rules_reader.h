#pragma once

#include "engine/react/rules.h"

namespace gitkv::react {

/// Adds what a rules file says to `collections`. Throws Fault::invalid, with the place and the cause, for rules that
/// are misspelt, contradict each other, or could never be met.
void read_rules(const JsonValue& file, std::deque<Collection>& collections);

}  // namespace gitkv::react
