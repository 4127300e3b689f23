// libFuzzer's entry points. $FUZZ_TARGET names the target, whose seeds are added to the directory $FUZZ_CORPUS. Without
// it, the program lists the targets.

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "tests/fuzz/target.h"

namespace gitkv::fuzz {
namespace {

Target chosen;

void add_seeds(const Path& corpus) {
  make_directories(corpus);
  int number = 0;
  for (const std::string& seed : chosen.seeds()) {
    chosen.run(seed);  // One that is refused would teach the fuzzer nothing.
    File(corpus / fmt::format("seed-{}", ++number), O_WRONLY | O_CREAT | O_TRUNC).write(seed);
  }
}

}  // namespace

void expect(bool holds, const char* what) {
  if (holds) return;
  fmt::print(stderr, "expected that {}\n", what);
  std::abort();
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const std::optional<std::string> name = environment("FUZZ_TARGET");
  for (const std::vector<Target>& targets : {git_targets(), log_targets(), text_targets()}) {
    for (const Target& target : targets) {
      if (!name) fmt::print("{}\n", target.name);
      if (name == target.name) chosen = target;
    }
  }
  if (!name) std::exit(0);
  expect(chosen.run != nullptr, "$FUZZ_TARGET names a target");
  if (const auto corpus = environment("FUZZ_CORPUS")) add_seeds(*corpus);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    chosen.run({bytes, size});
  } catch (const Error& error) {
    expect(printable(error.what()) == error.what(), "an error is one printable line");
  }
  return 0;
}

}  // namespace gitkv::fuzz
