#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "engine/base/random.h"
#include "engine/publish/host.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/serve/listener.h"
#include "mount-tools/serve/service.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

using namespace std::chrono_literals;

constexpr const char* kTokenVariable = "GITKV_SERVE_TOKEN";

std::string choose_token(const serve::Endpoint& endpoint) {
  constexpr size_t kExposedTokenSizeMin = 16;
  const std::optional<std::string> given = environment(kTokenVariable);
  if (!given) return random_id() + random_id();
  std::string token(trim(without_byte_order_mark(*given)));
  if (token.empty() || !std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; }))
    throw UsageError(fmt::format("${} must be printable ASCII, with no spaces", kTokenVariable));
  if (!endpoint.is_loopback() && token.size() < kExposedTokenSizeMin) {
    throw UsageError(fmt::format("beyond loopback ${} needs at least {} characters; `openssl rand -hex 24` makes one",
                                 kTokenVariable, kExposedTokenSizeMin));
  }
  return token;
}

serve::Guard choose_guard(const CommandLine& line, const serve::Endpoint& endpoint) {
  serve::Guard guard;
  for (auto [origin, end] = line.options.equal_range("allow-origin"); origin != end; ++origin)
    guard.origins.insert(serve::Guard::parse_origin(origin->second));
  if (!line.has("no-auth")) {
    guard.token = choose_token(endpoint);
  } else if (!endpoint.is_loopback()) {
    throw UsageError("--no-auth is for loopback only, and other machines can reach " + endpoint.text());
  } else if (!guard.origins.empty()) {
    throw UsageError("--allow-origin needs a token, so it can't go with --no-auth");
  }
  return guard;
}

/// Also makes sure that so many connections leave the store its files.
unsigned connection_limit(const CommandLine& line) {
  constexpr unsigned kFilesOfOurOwn = 128;
  const unsigned limit = parse_integer<uint16_t>(line.value("max-connections").value_or("512")).value_or(0);
  if (limit < 2) throw UsageError("--max-connections takes a number from 2 to 65535");
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max<rlim_t>(files.rlim_cur, limit + kFilesOfOurOwn);
  if (setrlimit(RLIMIT_NOFILE, &files) != 0) {
    throw UsageError(fmt::format("{} connections need {} open files; raise `ulimit -n`, or lower --max-connections",
                                 limit, files.rlim_cur));
  }
  return limit;
}

/// The first signal asks for an orderly end, and a second kills.
const StopSignal& stop_on_signals() {
  static StopSignal stop;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { stop.raise(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return stop;
}

void announce(const serve::Endpoint& endpoint, const serve::Guard& guard, bool as_json) {
  if (!endpoint.is_loopback()) warn("HTTP carries the token and the values in the clear; put a TLS proxy in front");
  const std::string url = "http://" + endpoint.text();
  const bool shows_token = guard.token && !environment(kTokenVariable);
  JsonLine line;
  line.text("url", url);
  if (shows_token) line.text("token", *guard.token);
  as_json ? line.print() : print("listening on " + url + (shows_token ? "\ntoken: " + *guard.token : "") + "\n");
  flush_output();
}

void run_serve(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  const auto endpoint = as_usage([&] { return serve::Endpoint::parse(line.value("listen").value_or("7411")); });
  const serve::Guard guard = as_usage([&] { return choose_guard(line, endpoint); });
  const unsigned connections = connection_limit(line);
  const std::optional<std::string> age = line.value("max-age");
  Store& store = invocation.local_store();
  const Duration max_age = age ? parse_duration(*age, "--max-age") : publish::HostLimits::of(store.address()).max_age;
  File listener = endpoint.listen();
  const serve::Endpoint bound = serve::Endpoint::of(listener);
  try {
    store.refresh(store.is_known() ? Patience(1500ms) : invocation.patience_if_asked());
  } catch (const Error& error) {
    // A known store is served meanwhile, and upkeep says what is wrong.
    if (!is_passing(error) || !store.is_known()) throw;
  }
  if (!store.unlock() && store.protection() != Store::Protection::none)
    warn("without the store's password, encrypted records can't be read or written");

  const StopSignal& stop = stop_on_signals();
  store.start_upkeep({.max_age = max_age, .report = warn});
  {
    serve::Service service(store, {guard, line.has("read-only"), max_age, connections / 2});
    const serve::HttpServer server(std::move(listener), service, {connections, invocation.timeout()}, stop);
    announce(bound, guard, invocation.wants_json());
    while (!stop.is_raised()) stop.rest(1h);
  }
  store.stop_upkeep();
  constexpr int kLastAttempts = 4;
  store.publish(Patience(invocation.timeout()), kLastAttempts);
}

}  // namespace

Command serve_command() {
  return {
      "serve",
      "",
      "Serve the store over HTTP",
      R"(Requests need the header `Authorization: Bearer TOKEN`. The token is $GITKV_SERVE_TOKEN, or else a new one that is
printed. --timeout is how long a request waits for the repository.

  POST /object, GET /object/KEY[?timestamp=T]    keys and values in JSON
  GET, PUT, DELETE /kv/KEY                       values as bytes
  GET /kv[?prefix=P]                             the keys, a page at a time
  GET /watch[?prefix=P][&since=N]                changes, as server-sent events
  POST /batch                                    the webhook, for writers that don't push
  GET /metrics                                   for Prometheus
)",
      {{"listen", "HOST:PORT", "where to listen (127.0.0.1:7411); port 0 is any that is free"},
       {"no-auth", nullptr, "let every program on this machine in, with no token; loopback only"},
       {"allow-origin", "ORIGIN", "let web pages from there in, with the token; may be repeated"},
       {"read-only", nullptr, "refuse every write"},
       {"max-age", "TIME", "how soon others' changes show (1s; 10s on github.com)"},
       {"max-connections", "N", "close any more than this (512); half may be watchers"}},
      {"gitkv serve", "GITKV_SERVE_TOKEN=$(cat token) gitkv serve --allow-origin https://app.example.org"},
      run_serve};
}

}  // namespace gitkv::tools
