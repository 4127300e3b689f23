#pragma once

#include "engine/react/json.h"

namespace gitkv::react {

/// Edits `text`, which parses as the object `before`, into one that parses as `after`. What is alike in both keeps its
/// very bytes, and what is new is laid out like its neighbours.
std::string splice(std::string_view text, const JsonValue& before, const JsonValue& after);

}  // namespace gitkv::react
