#include "engine/repair/local_state.h"

#include <fcntl.h>

#include <cstdio>
#include <limits>

#include "engine/base/random.h"
#include "engine/local/packing.h"
#include "engine/local/state.h"
#include "engine/log/guards.h"

namespace gitkv::repair {
namespace {

constexpr uint64_t kNoCacheLimit = std::numeric_limits<uint64_t>::max();

/// Runs `read`, and returns the corruption that stops it.
std::optional<std::string> corruption_in(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    if (!log::is_damage(error)) throw;
    std::string_view words = error.what();
    return std::string(take_until(words, ';'));
  }
}

void check_whole(local::State& state) {
  if (auto rows = state.database.query("PRAGMA integrity_check(1)"); rows.next() && rows.bytes(0) != "ok") {
    throw Error(Fault::damaged, "the local state is corrupt: " + one_line(rows.bytes(0)));
  }
  state.index.position();
  state.safeguards.keys();
  state.versions.position();
  for (auto rows = state.database.query("SELECT published, queued FROM records"); rows.next();) {
    for (const int column : {0, 1}) {
      if (!rows.is_null(column)) local::unpack_entry(rows.bytes(column));
    }
  }
  for (auto rows = state.database.query("SELECT entry FROM versions"); rows.next();) local::unpack_entry(rows.bytes(0));
  for (auto rows = state.database.query("SELECT change FROM outbox"); rows.next();) local::unpack_change(rows.bytes(0));
}

/// The edit that queues a change again. Throws if its value is gone.
Edit edit_for(Change change, local::ValueCache& cache) {
  Edit edit{std::move(change), std::nullopt};
  std::optional<std::string> bytes = edit.change.value ? cache.get(*edit.change.value) : edit.change.append;
  // The value of a rename may be only in the repository.
  if (!bytes && edit.change.value && !edit.change.renamed_from) throw Error(Fault::damaged, "a queued value is gone");
  if (!bytes) return edit;
  const Bytes owner = std::make_shared<const std::string>(std::move(*bytes));
  edit.content = {Value::of(*owner), *owner, owner};
  return edit;
}

/// Passes on each queued write that can be read. Returns whether all could. Exact writes are left out: their commands
/// have failed.
bool read_outbox(local::State& state, const std::function<void(std::vector<Edit>)>& take) {
  // A bad page holds far fewer rows.
  constexpr int kFailuresInARowMax = 10'000;
  std::vector<Edit> edits;
  WriteId current;
  bool has_all = true;
  bool follows_loss = false;
  bool has_more = true;
  for (int64_t after = 0, failures = 0; has_more && failures < kFailuresInARowMax; ++after) {
    std::optional<Change> change;
    WriteId write;
    const bool is_lost =
        corruption_in([&] {
          auto rows = state.database.query(
              "SELECT id, writer, sequence, change FROM outbox WHERE id > ? AND NOT exact ORDER BY id LIMIT 1", after);
          if (has_more = rows.next(); !has_more) return;
          after = std::max(after, rows.integer(0) - 1);
          write = {std::string(rows.bytes(1)), static_cast<uint64_t>(rows.integer(2))};
          change = local::unpack_change(rows.bytes(3));
        }).has_value();
    if (write != std::exchange(current, write) && !edits.empty()) take(std::exchange(edits, {}));
    // It may be the second half of a rename whose first is lost.
    const bool is_unsafe = follows_loss && change && change->action == Change::Action::remove;
    follows_loss =
        is_lost || (change && !is_unsafe && corruption_in([&] { edits.push_back(edit_for(*change, state.cache)); }));
    has_all &= !follows_loss;
    failures = is_lost ? failures + 1 : 0;
  }
  return has_all;
}

}  // namespace

std::optional<Renewed> repair_local_state(const Address& address, const Path& state_root, bool is_dry) {
  const local::StateDirectory directory(local::StateDirectory::path_for(state_root, address));
  std::optional<local::State> old;
  const std::optional<std::string> fault =
      corruption_in([&] { check_whole(old.emplace(directory.path(), kNoCacheLimit)); });
  if (!fault) return std::nullopt;
  if (!is_dry && directory.is_anyone_present()) {
    throw Error(Fault::would_block,
                *fault + ", and a mount or server is using it; end that first, with `fusermount3 -u DIR` for a mount");
  }

  Renewed renewed{*fault};
  const Path aside = Path(directory.path()) += ".corrupt-" + random_id();
  std::optional<local::State> fresh;
  if (!is_dry) fresh.emplace(aside, kNoCacheLimit);
  // It knows best which of the journals' edits are done with.
  if (old && fresh) corruption_in([&] { old->drafts.recover(); });
  const auto queue = [&](std::vector<Edit> edits) {
    renewed.changes += edits.size();
    if (fresh) fresh->outbox.add(std::move(edits));
  };
  renewed.has_all = old && read_outbox(*old, queue);
  if (!fresh) return renewed;

  for (const std::string& writer : directory.journal_writers())
    std::filesystem::copy_file(directory.journal(writer), fresh->directory.journal(writer));
  fresh->drafts.recover();
  renewed.changes = fresh->outbox.summary().changes;
  fresh->database.sync();
  fresh.reset();
  old.reset();
  if (renameat2(AT_FDCWD, aside.c_str(), AT_FDCWD, directory.path().c_str(), RENAME_EXCHANGE) != 0)
    throw_system_error("cannot move " + printable(directory.path().native()) + " aside");
  sync_path(state_root);
  renewed.kept_as = aside;
  return renewed;
}

}  // namespace gitkv::repair
