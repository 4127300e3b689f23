#include <fcntl.h>
#include <fmt/core.h>

#include "engine/relay/stream.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

using namespace std::chrono_literals;

void apply_file(const std::string& name, relay::Receiver& receiver, const Patience& patience) {
  const std::string text =
      name == "-" ? read_input(relay::kBatchBytesMax) : File(name, O_RDONLY).read_rest(relay::kBatchBytesMax);
  const std::shared_ptr<const relay::Parcel> parcel = receiver.submit(text);
  std::optional<Error> failure;
  patience.await([&] {
    failure = receiver.failure();
    return parcel->is_finished || (failure && !is_passing(*failure));
  });
  if (!parcel->is_finished) {
    throw Error(Fault::unreachable, std::string("the batch was not applied: ") +
                                        (failure ? failure->what() : "it may follow a write that hasn't come"));
  }
}

void follow_stream(Store& store, relay::Receiver& receiver, const Patience& patience) {
  const relay::RedisAddress redis = relay::RedisAddress::from_environment();
  // Writers that can't push leave it to us to log changes made by hand, and to collect garbage.
  store.start_upkeep({.max_age = 1min, .prefetch_bytes = 0, .report = warn, .listens = false});
  print("publishing from the stream " + printable(relay::stream_name(store.id())) + "\n");
  flush_output();
  relay::StreamReader(redis, store.id(), receiver).run(patience);
}

void run_publisher(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  const std::optional<std::string> file = line.argument(0);
  const Duration interval = parse_duration(line.value("interval").value_or("0"), "--interval");
  Store& store = invocation.local_store();
  const std::unique_ptr<relay::Receiver> receiver =
      store.start_receiver({.interval = interval, .report = file ? nullptr : warn});
  if (!store.is_known()) store.refresh(invocation.patience());

  const Patience running = until_interrupted();
  if (file) {
    apply_file(*file, *receiver, running.within(invocation.timeout()));
  } else {
    follow_stream(store, *receiver, line.has("timeout") ? running.within(invocation.timeout()) : running);
  }
  const relay::Receiver::Counts counts = receiver->counts();
  if (invocation.wants_json()) {
    return JsonLine()
        .number("writes", static_cast<int64_t>(counts.writes))
        .number("revisions", static_cast<int64_t>(counts.pushes))
        .print();
  }
  print(fmt::format("Published {} in {}\n", counted(counts.writes, "write"), counted(counts.pushes, "revision")));
}

}  // namespace

Command publisher_command() {
  return {
      "publisher",
      "[FILE]",
      "Publish the writes that others relay",
      R"(It takes batches from the Redis at $GITKV_REDIS_URL and folds them into few pushes, until it is stopped or for
--timeout. With FILE, or - for standard input, it applies that one batch and exits. It needs the right to push, but no
password, and prints nothing that is in a batch.
)",
      {{"interval", "TIME", "leave at least this long between pushes, for a host that limits them"}},
      {"gitkv -s gh:ann/store publisher", "gitkv publisher --interval 10s --timeout 5h", "gitkv publisher batch.json"},
      run_publisher};
}

}  // namespace gitkv::tools
