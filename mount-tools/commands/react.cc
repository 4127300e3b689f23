#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "engine/react/advice.h"
#include "engine/react/reactor.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

react::Instance parse_instance(std::string_view text) {
  const std::optional<uint32_t> number = parse_integer<uint32_t>(take_until(text, '/'));
  const std::optional<uint32_t> count = parse_integer<uint32_t>(text);
  if (!number || !count || *count == 0 || *number > *count)
    throw UsageError("--instance must be I/N, with I from 1 to N, such as 2/4");
  // 0/4 is 4/4, so that counting from 0 works as well.
  return {(*number + *count - 1) % *count, *count};
}

void print_consistency(const react::Consistency& reached, bool as_json) {
  const int64_t milliseconds = reached.took / std::chrono::milliseconds(1);
  if (as_json) {
    JsonLine()
        .number("revision", static_cast<int64_t>(reached.revision.number))
        .number("written", static_cast<int64_t>(reached.written))
        .number("deleted", static_cast<int64_t>(reached.deleted))
        .number("milliseconds", milliseconds)
        .print();
  } else {
    print(fmt::format("Consistent with revision {} in {} ms: {} repaired, {} deleted\n", reached.revision.number,
                      milliseconds, counted(reached.written, "document"), reached.deleted));
  }
  flush_output();
}

void print_advice(const react::Advice& advice, double reads_per_write, bool as_json) {
  const bool embed = advice.is_worth_it(reads_per_write);
  if (as_json) {
    return JsonLine()
        .text("collection", advice.collection)
        .text("field", advice.field)
        .raw("embed", embed ? "true" : "false")
        .raw("lookups_saved", fmt::format("{:.2f}", advice.lookups_saved()))
        .number("copies", static_cast<int64_t>(advice.copies))
        .number("bytes", static_cast<int64_t>(advice.bytes))
        .number("changes", static_cast<int64_t>(advice.changes))
        .number("rewrites", static_cast<int64_t>(advice.rewrites))
        .raw("break_even", fmt::format("{:.2f}", advice.break_even()))
        .print();
  }
  const std::string reason = advice.is_too_large() ? "a copy is larger than a lookup is dear"
                             : advice.rewrites == 0
                                 ? "no copy has had to change"
                                 : fmt::format("it pays from {:.1f} reads a write", advice.break_even());
  print(fmt::format("{} {}: {}; {}\n  saves {:.1f} lookups a read, with {} bytes in {} {}; costs {} for {}\n",
                    printable(advice.collection), printable(advice.field), embed ? "embed" : "don't embed", reason,
                    advice.lookups_saved(), advice.bytes, advice.copies, advice.copies == 1 ? "copy" : "copies",
                    counted(advice.rewrites, "rewrite"), counted(advice.changes, "change")));
}

void advise(Invocation& invocation, const react::Rules& rules) {
  const std::optional<uint32_t> reads = parse_integer<uint32_t>(invocation.line.value("reads").value_or("10"));
  if (!reads) throw UsageError("--reads must be a whole number");
  const std::vector<react::Advice> all = react::advise(invocation.local_store(), rules, invocation.patience_if_asked());
  if (all.empty()) warn("these rules embed no field");
  for (const react::Advice& advice : all) print_advice(advice, *reads, invocation.wants_json());
}

void run_react(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  react::Options options{.instance = parse_instance(line.value("instance").value_or("1/1")),
                         .once = line.has("once"),
                         .all = line.has("all"),
                         .warn = warn,
                         .report = [&](const auto& reached) { print_consistency(reached, invocation.wants_json()); }};
  if (const auto text = line.value("grace")) options.grace = parse_duration(*text, "--grace");
  if (const auto text = line.value("since"))
    options.triggers_since = *text == "now" ? react::Options::kNow : Revision{parse_revision(*text, "--since")};
  if (options.once) options.outage_max = invocation.timeout();

  const react::Rules rules(line.arguments[0]);
  if (line.has("advise")) return advise(invocation, rules);
  Store& store = invocation.local_store();
  const Patience patience = until_interrupted();
  react::run_reactor(store, rules, options, line.has("timeout") ? patience.within(invocation.timeout()) : patience);
}

}  // namespace

Command react_command() {
  return {
      "react",
      "RULES",
      "Keep JSON documents consistent, and run triggers",
      R"(It follows the log, and repairs documents after any writer. It runs until it is stopped, or for --timeout, and
resumes where it left off. RULES is a local file:

  {"collections": {"posts/": {
    "references": {
      "author": {"to": "people/", "embed": ["name"], "reverse": {"field": "posts", "embed": ["title"]}},
      "tags[]": {"to": "tags/", "embed": ["name"]}},
    "generated": {"slug": ".title | ascii_downcase"},
    "triggers": [{"watch": ["title"], "run": ["./notify.sh"]}]}}}

A reference is an object whose _id is the rest of its target's key: {"author": {"_id": "ann"}} for people/ann.
)",
      {{"once", nullptr, "catch up, and exit"},
       {"all", nullptr, "recompute every document"},
       {"instance", "I/N", "do the Ith of N shares of the work"},
       {"since", "N|now", "run triggers only for the changes after revision N, or after the first run began"},
       {"grace", "TIME", "how long a key must stay absent to count as deleted (2s)"},
       {"advise", nullptr, "change nothing; say which fields are worth embedding"},
       {"reads", "N", "for --advise, how often a document is read for each write (10)"}},
      {"gitkv react rules.json", "gitkv react rules.json --once --all", "gitkv react rules.json --advise"},
      run_react};
}

}  // namespace gitkv::tools
