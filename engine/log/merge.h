#pragma once

#include "engine/log/fetched_runs.h"

namespace gitkv::log {

/// Builds the one run that holds all of `group`, less what `erasure` takes. It holds only one shard of each section
/// at a time, as text.
Run merge_runs(const std::vector<Run>& group, const Erasure& erasure, git::ObjectBuilder& objects, git::Fetcher& remote,
               const Patience& patience);

}  // namespace gitkv::log
