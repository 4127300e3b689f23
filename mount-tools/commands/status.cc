#include <fmt/core.h>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

std::string describe(const SourceHealth& source) {
  using namespace std::chrono_literals;
  std::string text =
      fmt::format("{:14} won {} of {}, failed {}", source.name, source.wins, source.requests, source.failures);
  if (source.latency) text += fmt::format(", takes {} ms", *source.latency / 1ms);
  if (source.resting_until) text += ", rests until " + iso_time(*source.resting_until);
  return source.last_error ? text + ": " + *source.last_error : text;
}

void print_status(const Status& status) {
  const auto row = [](std::string_view name, const std::string& text) {
    print(fmt::format("{:10} {}\n", name, printable(text)));
  };
  row("store:", status.store);
  row("state:", status.state_directory);
  row("revision:",
      std::to_string(status.revision.number) + (status.published ? ", published " + iso_time(*status.published) : ""));
  if (status.stale) {
    row("stale:", fmt::format("showing revision {} from {}, which the repository has not confirmed",
                              status.stale->revision.number, status.stale->source));
  }
  row("records:", fmt::format("{}, with {}", status.records, counted(status.bytes, "byte")));
  row("queue:", status.queued == 0 ? "empty"
                                   : fmt::format("{}, the oldest {} s old", counted(status.queued, "change"),
                                                 status.queue_age().count()));
  row("conflicts:",
      status.conflicts.empty() ? "none" : fmt::format("{}; see `gitkv conflicts`", status.conflicts.size()));
  for (const auto& [key, reason] : status.rejected) row("rejected:", key.display() + ": " + reason);
  // The first is the cache. With git alone after it, there is no choice to report on.
  for (size_t at = 1; status.sources.size() > 2 && at < status.sources.size(); ++at)
    row("source:", describe(status.sources[at]));
  if (status.last_error) row("error:", *status.last_error);
}

/// Hosts slow down with thousands of branches, and GitHub advises at most 5,000.
void advise_on_layout(Store& store, const Status& status) {
  constexpr uint64_t kManyBranches = 4000;
  if (status.records < kManyBranches || store.address().scheme == Address::Scheme::local ||
      store.setting("layout") == "packed")
    return;
  warn(
      "each of the store's records is a branch, and hosts slow down past a few thousand; consider `gitkv config layout "
      "packed`");
}

void run_status(Invocation& invocation) {
  constexpr std::chrono::seconds kProbeTime{3};
  Store& store = invocation.local_store();
  const Patience brief = invocation.line.has("timeout") ? invocation.patience() : Patience(kProbeTime);
  try {
    // A mount reports for itself, with credentials that we may lack.
    if (!invocation.mount()) store.refresh(store.is_known() ? brief : invocation.patience());
    if (!store.is_attended()) store.publish(brief, 1);
  } catch (const Error&) {
    if (!store.is_known()) throw;  // Otherwise the status has it.
  }
  Status status = store.status();
  if (const auto daemon = invocation.mount() ? invocation.mount()->daemon() : std::nullopt) {
    status.last_error = daemon->last_error;
  }
  invocation.wants_json() ? print(status_json(status)) : print_status(status);
  advise_on_layout(store, status);
  if (status.last_error) throw Error(Fault::unreachable, *status.last_error);
  throw_if_any(status.rejected);
}

}  // namespace

Command status_command() {
  return {"status",
          "",
          "Show the revision, the queue and what is wrong",
          "The exit code is 3 if the repository can't be read or written, or has rejected a write.\n",
          {},
          {"gitkv -s ~/kv status", "gitkv status --json | jq .queue.length"},
          run_status};
}

}  // namespace gitkv::tools
