#include "engine/react/trigger_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include "engine/base/process.h"

namespace gitkv::react {
namespace {

/// Whether the variable may hold or lead to a password or token of the store.
bool is_secret(std::string_view variable) {
  if (variable.starts_with("GITKV_")) return variable != "GITKV_STATE_DIR";
  return variable == "GH_TOKEN" || variable == "GITHUB_TOKEN" || variable == "GIT_ASKPASS";
}

std::string input_for(const Event& event) {
  const auto json = [](const std::optional<JsonValue>& document) { return document ? document->dump() : "null"; };
  return fmt::format(R"({{"key":{},"revision":{},"old":{},"new":{}}})"
                     "\n",
                     event.entry.key.text(), event.entry.revision.number, json(event.before), json(event.after));
}

}  // namespace

bool concerns(const Event& event, const Trigger& trigger) {
  if (event.ends_erased) return true;
  const JsonValue& before = event.before ? *event.before : kNothing;
  const JsonValue& after = event.after ? *event.after : kNothing;
  return trigger.watch.empty() ? !same(before, after) : !have_same_fields(before, after, trigger.watch);
}

void run_trigger(const Trigger& trigger, const Event& event, const Path& directory, const Address& store,
                 const Patience& patience) {
  const std::string input = input_for(event);
  Program program{.arguments = trigger.command,
                  .input = input,
                  .directory = directory,
                  .silence_max = Duration::max(),
                  .drops_output = true};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view setting = *variable;
    if (const std::string_view name = take_until(setting, '='); is_secret(name)) program.environment[std::string(name)];
  }
  program.environment["GITKV_STORE"] = store.text;

  Exit exit;
  try {
    exit = run(program, patience.within(trigger.timeout));
  } catch (const Error& error) {
    if (error.fault() != Fault::timed_out) throw;
    throw Error(Fault::io, fmt::format("it timed out after {} s", trigger.timeout / std::chrono::seconds(1)));
  }
  if (exit.status == 0) return;
  // What it says may quote its input.
  const std::string words = event.is_secret ? "" : one_line(trim(exit.errors));
  throw Error(Fault::io, fmt::format("it exited with {}{}{}", exit.status, words.empty() ? "" : ": ", words));
}

}  // namespace gitkv::react
