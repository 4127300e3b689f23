#include "mount-tools/invocation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "mount-tools/describe.h"
#include "mount-tools/passwords.h"
#include "mount-tools/progress.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

using namespace std::chrono_literals;

/// The gitkv mount that `named`, or else the current directory, is in, unless that is a repository that is kept there.
std::optional<Mounted> mount_named_by(const std::optional<std::string>& named) {
  std::error_code ignored;
  const std::string path = named.value_or(std::filesystem::current_path(ignored));
  std::optional<Mounted> mounted = path.empty() ? std::nullopt : Mounted::containing(path);
  if (!mounted || !mounted->is_gitkv()) return std::nullopt;
  const bool is_plain_directory =
      std::filesystem::is_directory(path, ignored) && !exists(Path(path) / "objects/pack", ignored);
  return mounted->point == real_path(path) || is_plain_directory ? mounted : std::nullopt;
}

std::atomic<bool> interrupted = false;

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
}

}  // namespace

Invocation::Invocation(const CommandLine& parsed)
    : line(parsed),
      password(store_password()),
      limit_(parse_duration(line.value("timeout").value_or("30s"), "--timeout")) {}

std::optional<std::string> Invocation::named_store() const {
  return line.has("store") ? line.value("store") : environment("GITKV_STORE");
}

std::pair<Address, Path> Invocation::location() const {
  const std::optional<std::string> named = named_store();
  const std::optional<Mounted> mounted = mount_named_by(named);
  const std::optional<Mounted::Daemon> daemon = mounted ? mounted->daemon() : std::nullopt;
  return {mounted || named ? Address::parse(mounted ? mounted->source : *named) : Store::default_address(),
          daemon ? Path(daemon->state_root) : Store::Options::default_state_root()};
}

Store& Invocation::local_store() {
  if (store_) return *store_;
  if (const std::optional<Mounted> mounted = mount_named_by(named_store())) {
    use(*mounted);
  } else {
    store_ = std::make_unique<Store>(location().first, Store::Options{.password = password});
  }
  store_->await_drafts();
  return *store_;
}

const std::optional<Mounted>& Invocation::mount() {
  local_store();
  return mount_;
}

void Invocation::use(const Mounted& mounted) {
  Store::Options options{.password = password};
  if (const std::optional<Mounted::Daemon> daemon = mounted.daemon()) {
    options.state_root = daemon->state_root;
    mount_ = mounted;
  }
  store_ = std::make_unique<Store>(Address::parse(mounted.source), options);
}

Client& Invocation::client() {
  if (client_) return *client_;
  Store& opened = local_store();
  const bool writes = std::ranges::any_of(
      line.command->options, [](const Option& option) { return std::string_view(option.name) == kNoWaitOption.name; });
  return client_.emplace(
      opened, limit_,
      Client::Manner{
          .writes = writes, .stays_local = line.has("no-wait"), .has_mount = mount_.has_value(), .warn = warn});
}

Key Invocation::literal_key(size_t argument) const {
  const std::string& text = line.arguments.at(argument);
  return as_usage([&] { return line.has("json-key") ? Key::from_json(text) : Key::from_string(text); });
}

std::optional<Key> Invocation::known_key(size_t argument) {
  const std::optional<Uuid> uuid = line.has("json-key") ? std::nullopt : Uuid::parse(line.arguments[argument]);
  return uuid ? store().key_of(*uuid) : std::nullopt;
}

Key Invocation::key(size_t argument) {
  Key literal = literal_key(argument);
  if (std::optional<Key> known = known_key(argument)) return std::move(*known);
  return client().bind(std::move(literal));
}

Record Invocation::record(size_t argument) {
  const Key literal = literal_key(argument);
  const Key wanted = known_key(argument).value_or(literal);
  if (std::optional<Record> found = client().find(wanted)) return std::move(*found);
  throw NotSo("no such key: " + wanted.display());
}

void Invocation::publish_all() {
  Store& store = local_store();
  const uint64_t total = store.queue_length();
  const std::jthread observer([&](const std::stop_token& stop) {
    Progress progress("Publishing", total);
    const Patience running([&] { return stop.stop_requested(); });
    for (; progress.is_visible() && !running.exhausted(); running.sleep(std::chrono::milliseconds(250))) {
      progress.show(total - std::min(total, store.queue_length()));
    }
  });
  for (uint64_t left = total;;) {
    try {
      return store.publish(Patience(timeout()));
    } catch (const Error&) {
      if (const uint64_t length = store.queue_length(); length >= std::exchange(left, length)) throw;
    }
  }
}

void Invocation::transact(const Store::Plan& plan) {
  if (line.has("no-wait")) throw UsageError("a condition is decided at the repository, so it can't go with --no-wait");

  client().transact(plan, until_interrupted().within(timeout()));
}

void Invocation::report(const Key& key) {
  if (!wants_json()) return;
  const std::optional<Record> found = store_->find(key.uuid());
  (found ? describe(*store_, *found) : JsonLine().key(key).text("kind", kind_name(Kind::deleted))).print();
}

Patience until_interrupted() {
  catch_interrupts();
  return Patience([] { return interrupted.load(); });
}

std::string read_input(uint64_t size_max) {
  std::string input = File(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)).read_rest(size_max);
  if (input.size() <= size_max) return input;
  throw Error(Fault::too_large, fmt::format("the input is over the limit of {} MiB; split it", size_max >> 20));
}

}  // namespace gitkv::tools
