#include <array>

#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

std::string opposite(std::optional<std::string_view> text) {
  constexpr std::array<std::array<std::string_view, 2>, 10> kPairs{{{"false", "true"},
                                                                    {"False", "True"},
                                                                    {"FALSE", "TRUE"},
                                                                    {"off", "on"},
                                                                    {"Off", "On"},
                                                                    {"OFF", "ON"},
                                                                    {"no", "yes"},
                                                                    {"No", "Yes"},
                                                                    {"NO", "YES"},
                                                                    {"0", "1"}}};
  for (const auto& [off, on] : kPairs) {
    if (text.value_or(off) == off) return std::string(on);
    if (text == on) return std::string(off);
  }
  throw Error(Fault::invalid,
              "the value \"" + one_line(*text) + "\" is none of true, false, on, off, yes, no, 1 and 0");
}

void run_toggle(Invocation& invocation) { rewrite_text(invocation, opposite); }

}  // namespace

Command toggle_command() {
  return {"toggle",
          "KEY",
          "Flip a flag, and print it",
          "It swaps true and false, on and off, yes and no, or 1 and 0. An absent key becomes true.\n",
          {kJsonKeyOption},
          {"gitkv toggle flags/beta"},
          run_toggle};
}

}  // namespace gitkv::tools
