#include "mount-tools/serve/metrics.h"

#include <fmt/core.h>

#include "engine/record/json_value.h"

namespace gitkv::serve {
namespace {

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP gitkv_{0} {1}\n# TYPE gitkv_{0} {2}\n", name, help, type);
  }
  /// `suffix` follows the family's name, and holds the labels.
  void sample(std::string_view suffix, auto value) { text += fmt::format("gitkv_{}{} {}\n", name_, suffix, value); }
  void gauge(std::string_view name, std::string_view help, uint64_t value) {
    family(name, "gauge", help);
    sample("", value);
  }
  void counter(std::string_view name, std::string_view help, uint64_t value) {
    family(name, "counter", help);
    sample("", value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void add_status(Exposition& out, const Status& status) {
  out.gauge("healthy", "1 unless the last attempt to read or publish failed.", status.last_error ? 0 : 1);
  out.gauge("revision", "The last revision that was read.", status.revision.number);
  out.gauge("records", "Records in the store.", status.records);
  out.gauge("stored_bytes", "The size of their values.", status.bytes);
  out.gauge("queued_changes", "Changes not yet in the repository.", status.queued);
  out.gauge("queue_age_seconds", "How long the oldest of those has waited.", status.queue_age().count());
  out.gauge("rejected_changes", "Changes that the host turned down.", status.rejected.size());
  out.gauge("conflicts", "Conflicts not yet cleared.", status.conflicts.size());
  const auto label = [](const SourceHealth& source) { return "{source=" + json_quote(source.name) + "}"; };
  out.family("source_values_total", "counter", "Values that each source delivered.");
  for (const SourceHealth& source : status.sources) out.sample(label(source), source.values);
  out.family("source_failures_total", "counter", "Requests to each source that failed.");
  for (const SourceHealth& source : status.sources) out.sample(label(source), source.failures);
}

void add_webhook(Exposition& out, const relay::Receiver::Counts& counts) {
  out.counter("webhook_batches_total", "Batches taken.", counts.batches);
  out.counter("webhook_bad_batches_total", "Batches refused as invalid.", counts.bad_batches);
  out.counter("webhook_writes_total", "Their writes that were published.", counts.writes);
  out.counter("webhook_pushes_total", "The pushes that this took.", counts.pushes);
  out.gauge("webhook_waiting_batches", "Batches in hand.", counts.waiting);
}

}  // namespace

void Metrics::count(std::string_view route, Code code, Duration took) {
  const double seconds = std::chrono::duration<double>(took).count();
  const std::scoped_lock lock(mutex_);
  Tally& tally = routes_[route];
  ++tally.by_code[code];
  ++tally.count;
  tally.seconds += seconds;
  for (size_t bucket = 0; bucket < kBucketSeconds.size(); ++bucket)
    tally.within[bucket] += seconds <= kBucketSeconds[bucket] ? 1 : 0;
}

Response Metrics::report(const Status& status, const relay::Receiver::Counts& webhook, uint64_t watchers) {
  Exposition out;
  add_status(out, status);
  add_webhook(out, webhook);
  out.gauge("http_watchers", "Open streams of /watch.", watchers);
  const std::scoped_lock lock(mutex_);
  out.family("http_requests_total", "counter", "Requests answered.");
  for (const auto& [route, tally] : routes_) {
    for (const auto& [code, count] : tally.by_code)
      out.sample(fmt::format(R"({{route="{}",code="{}"}})", route, static_cast<unsigned>(code)), count);
  }
  out.family("http_request_seconds", "histogram", "From a request's headers to the start of its answer.");
  for (const auto& [route, tally] : routes_) {
    for (size_t bucket = 0; bucket < kBucketSeconds.size(); ++bucket)
      out.sample(fmt::format(R"(_bucket{{route="{}",le="{}"}})", route, kBucketSeconds[bucket]), tally.within[bucket]);
    out.sample(fmt::format(R"(_bucket{{route="{}",le="+Inf"}})", route), tally.count);
    out.sample(fmt::format(R"(_sum{{route="{}"}})", route), tally.seconds);
    out.sample(fmt::format(R"(_count{{route="{}"}})", route), tally.count);
  }
  return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
          .body = std::make_shared<const std::string>(std::move(out.text))};
}

}  // namespace gitkv::serve
