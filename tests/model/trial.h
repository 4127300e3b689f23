#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tests/model/random.h"

// What every driver has: settings, a seed, a journal, and a report when it fails. A driver keeps all its files in the
// current directory, and finds `gitkv` and `git-host` on the PATH.

namespace model {

/// The number in an environment variable.
uint64_t setting(const char* variable, uint64_t fallback);

/// Adds a line to the file `journal`, before the step that it describes, so that a hang can be traced too.
void note(const std::string& line);

/// Throws unless the two are equal.
void require_equal(const std::string& what, const std::string& expected, const std::string& actual);

/// Runs `body` with the seed in $MODEL_SEED, and returns the exit code. If it throws, this prints why, the seed, and
/// the end of the journal. A seed fixes what is done, but not how the daemons' own threads interleave with it.
int run_trial(const std::function<void(Random&)>& body);

}  // namespace model
