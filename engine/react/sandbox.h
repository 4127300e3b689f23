#pragma once

#include <map>
#include <span>

#include "engine/react/draft.h"

namespace gitkv::react {

/// Runs generators in a child process, since libjq can't be interrupted, and aborts when memory runs out. An expression
/// that overruns its processor time or memory gets less the next time, so one sandbox serves for one round of repairs.
class Sandbox {
 public:
  /// Brings the generated fields of the drafts up to date. A field whose expression fails stays as it is.
  void generate(std::span<Draft> drafts, const Patience& patience);

 private:
  struct Task {
    Draft* draft;
    const Generator* generator;
  };

  /// Runs one child, and returns how many of the tasks it dealt with: all, or those up to the one that ended it.
  size_t run_child(std::span<const Task> tasks, const Patience& patience);
  [[noreturn]] void work(std::span<const Task> tasks, const File& answers) const;
  [[nodiscard]] std::string answer(const Task& task, Expression::Input& input) const;
  void take_answer(const Task& task, std::string_view answer);
  void note_overrun(const Task& task, int status);

  /// For each generator that has overrun, how often it has since it last gave a result.
  std::map<const Generator*, int> overruns_;
};

}  // namespace gitkv::react
