#include "engine/move/stage.h"

#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/base/random.h"
#include "engine/base/text.h"
#include "engine/log/guards.h"

namespace gitkv::move {
namespace {

constexpr size_t kTagSize = 8;

}  // namespace

Stage Stage::first(const github::Repository& repository) {
  return {copying, lowercase(repository.full_name()), random_id().substr(0, kTagSize)};
}

std::optional<Stage> Stage::of(const log::Head& head, const github::Repository& repository) {
  if (!head.frozen) return std::nullopt;
  const std::string tag = head.frozen->starts_with(log::kRotationOpening)
                              ? head.frozen->substr(log::kRotationOpening.size(), kTagSize)
                              : "";
  for (const Step step : {copying, swapping}) {
    const Stage stage{step, lowercase(repository.full_name()), tag};
    if (from_hex(tag) && stage.reason() == head.frozen) return stage;
  }
  throw Error(Fault::would_block, "the store is frozen: " + one_line(*head.frozen));
}

std::string Stage::reason() const {
  return fmt::format("{}{} is {}; if that has stopped, run `gitkv -s gh:{} rotate`{}", log::kRotationOpening, tag,
                     step == copying ? "copying it to a new repository" : "swapping its repository for a new one",
                     store, step == copying ? ", or add --abort to go back" : "");
}

}  // namespace gitkv::move
