#include <algorithm>
#include <csignal>

#include "engine/api/attempt.h"
#include "engine/api/client.h"
#include "engine/api/edits.h"
#include "engine/api/failures.h"
#include "engine/api/password_text.h"
#include "engine/record/expiry.h"

namespace gitkv {
namespace {

Store::Options store_options(const DatabaseOptions& given) {
  Store::Options options{.read_only = given.read_only};
  if (!given.state_directory.empty()) options.state_root = std::filesystem::absolute(given.state_directory);
  if (given.password)
    options.password = {[password = password_in(*given.password, "the password option")] { return password; }, true};
  return options;
}

/// Such a process can't learn whether git succeeded.
void refuse_ignored_children() {
  struct sigaction action {};
  sigaction(SIGCHLD, nullptr, &action);
  if (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0)
    throw Error(Fault::invalid, "gitkv runs git and waits for it, so this program must not ignore SIGCHLD");
}

/// Callers say "for ever" with the largest duration that there is, which no clock can add.
Duration bounded(std::chrono::milliseconds duration) {
  return std::clamp<std::chrono::milliseconds>(duration, {}, std::chrono::years(100));
}

}  // namespace

struct Database::State {
  State(std::string_view address, const DatabaseOptions& options)
      : store(Address::parse(address), store_options(options)),
        timeout(bounded(options.timeout)),
        max_age(bounded(options.max_age)),
        warn(options.warn) {}

  enum class Purpose { read, write };

  /// Runs `work` with a client of its own, and the patience that this has.
  template <typename Work>
  auto call(Purpose purpose, const Work& work) {
    return with_failures([&] {
      const Duration age = wall_time() - store.last_refresh();
      const bool writes = purpose == Purpose::write;
      const bool stays_local = !writes && age >= Duration() && age < max_age;
      if (!stays_local) store.await_drafts();
      TimeLimit limit(timeout);
      Client client(store, limit, {.writes = writes, .stays_local = stays_local, .warn = warn});
      return work(client, limit.patience());
    });
  }

  Store store;
  const Duration timeout;
  const Duration max_age;
  const std::function<void(const std::string&)> warn;
};

Database::Database(std::string_view store, const DatabaseOptions& options) {
  with_failures([&] {
    refuse_ignored_children();
    state_ = std::make_unique<State>(store, options);
    try {
      if (options.create) state_->store.create(Patience(state_->timeout));
    } catch (const Error& error) {
      if (!is_passing(error) || !state_->store.is_known()) throw;
    }
  });
}

Database::Database(Database&&) noexcept = default;
Database& Database::operator=(Database&&) noexcept = default;
Database::~Database() = default;

std::optional<std::string> Database::get(std::string_view key) const {
  return state_->call(State::Purpose::read, [&](Client& client, const Patience& patience) {
    const Key wanted = Key::from_string(key);
    // Only a whole index can serve the reads that follow.
    if (state_->max_age > Duration()) client.fresh();
    const std::optional<Record> record = client.find(wanted);
    return record ? *state_->store.read(*record, patience) : std::optional<std::string>();
  });
}

std::vector<std::string> Database::keys(std::string_view prefix) const {
  return state_->call(State::Purpose::read, [&](Client& client, const Patience&) {
    std::vector<std::string> names;
    client.fresh().present().scan(prefix, [&](const Record& record) {
      if (std::optional<std::string> name = record.key.string()) names.push_back(std::move(*name));
    });
    return names;
  });
}

void Database::put(std::string_view key, std::string_view value, std::optional<std::chrono::days> ttl) {
  state_->call(State::Purpose::write, [&](Client& client, const Patience&) {
    const Key bound = client.bind(Key::from_string(key));
    Edit edit = put_over(client.fresh().find(bound.uuid()), bound, value);
    if (ttl) set_ttl(edit.change, parse_ttl(std::to_string(ttl->count()) + "d"), wall_time());
    state_->store.write({std::move(edit)});
    client.finish_write({bound});
  });
}

bool Database::remove(std::string_view key) {
  return state_->call(State::Purpose::write, [&](Client& client, const Patience&) {
    const std::optional<Record> record = client.find(Key::from_string(key));
    if (!record) return false;
    Change removal(record->key, Change::Action::remove);
    removal.base = Base::of(record);
    state_->store.write({{removal, std::nullopt}});
    client.finish_write({record->key});
    return true;
  });
}

int64_t Database::increment(std::string_view key, int64_t step) {
  return state_->call(State::Purpose::write, [&](Client& client, const Patience& patience) {
    const auto next = [&](std::optional<std::string_view> counter) { return incremented(counter, step); };
    return parse_signed(client.rewrite_text(client.bind(Key::from_string(key)), next, patience)).value();
  });
}

void Database::transact(const std::function<void(Transaction&)>& body) {
  state_->call(State::Purpose::write, [&](Client& client, const Patience& patience) {
    std::optional<Attempt> attempt;
    const auto plan = [&] {
      for (;; patience.check()) {
        try {
          body(attempt.emplace(state_->store, patience));
        } catch (...) {
          // It may have been upset by a state that never was.
          if (attempt->is_consistent()) throw;
          continue;
        }

        if (attempt->is_consistent()) return attempt->edits();
      }
    };
    client.transact(plan, patience);
  });
}

uint64_t Database::sync() {
  return state_->call(State::Purpose::write, [&](Client& client, const Patience& patience) {
    Store& store = state_->store;
    if (!store.is_known()) store.refresh(patience);
    store.sync(patience);
    client.await_mounts(now());
    return store.status().revision.number;
  });
}

void Database::watch(std::string_view prefix, const std::function<void(const Event&)>& deliver,
                     const std::stop_token& stop, std::optional<uint64_t> since) const {
  const auto pass_on = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      const std::optional<std::string> name = entry.key.string();
      if (entry.key.space() == Key::Space::record && name && name->starts_with(prefix) && !stop.stop_requested())
        deliver({entry.revision.number, *name, !entry.exists()});
    }
  };
  const auto report = [&](const std::string& failure) { state_->warn ? state_->warn(failure) : void(); };
  const Patience patience([&] { return stop.stop_requested(); });
  with_failures([&] {
    try {
      state_->store.refresh(patience.within(state_->timeout));
      state_->store.watch(since ? Revision{*since} : std::optional<Revision>(), pass_on, report, patience);
    } catch (const Error&) {
      if (!stop.stop_requested()) throw;
    }
  });
}

}  // namespace gitkv
