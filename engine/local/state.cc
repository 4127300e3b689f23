#include "engine/local/state.h"

#include "engine/base/random.h"

namespace gitkv::local {
namespace {

constexpr const char* kSchema = R"(
  CREATE TABLE notes (name BLOB PRIMARY KEY, text BLOB NOT NULL) WITHOUT ROWID;

  CREATE TABLE records (
    id INTEGER PRIMARY KEY, -- In order of arrival, so that the rows of one batch share pages.
    uuid BLOB NOT NULL UNIQUE,
    name BLOB NOT NULL,     -- A shelf and the key, as it is seen here.
    blob BLOB,              -- Of the value that is seen here.
    expires INTEGER,        -- Likewise.
    revision INTEGER,       -- Of the published entry, if that has a value.
    last_change INTEGER,    -- In the outbox; 0 if `queued` shows a change by hand that the log lacks.
    published BLOB,         -- Entries, packed.
    queued BLOB
  );
  CREATE INDEX records_by_name ON records (name, expires);
  CREATE INDEX records_unlogged ON records (last_change) WHERE last_change = 0;
  CREATE INDEX records_by_revision ON records (revision) WHERE revision IS NOT NULL;
  CREATE INDEX records_by_expiry ON records (expires) WHERE expires IS NOT NULL;

  CREATE TABLE seen_encrypted (uuid BLOB PRIMARY KEY, retired_serial INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE versions (
    revision INTEGER, ordinal INTEGER, uuid BLOB NOT NULL,
    name BLOB,      -- As in records; null for a deletion.
    until INTEGER,  -- The revision that superseded it.
    expires INTEGER, entry BLOB NOT NULL, PRIMARY KEY (revision, ordinal)
  ) WITHOUT ROWID;
  CREATE INDEX versions_by_uuid ON versions (uuid);
  CREATE INDEX versions_by_name ON versions (name, until, expires);
  CREATE INDEX versions_by_end ON versions (until) WHERE until IS NOT NULL;
  CREATE TABLE revisions (revision INTEGER PRIMARY KEY, time INTEGER NOT NULL);
  CREATE INDEX revisions_by_time ON revisions (time);

  CREATE TABLE cached (
    id INTEGER PRIMARY KEY, blob BLOB NOT NULL, size INTEGER NOT NULL,
    bytes BLOB,  -- Null if they are in a file.
    UNIQUE (blob, size)
  );

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY, writer BLOB NOT NULL, sequence INTEGER NOT NULL, previous INTEGER NOT NULL,
    queued_at INTEGER NOT NULL, exact INTEGER NOT NULL, set_aside INTEGER NOT NULL, rejection BLOB, blob BLOB,
    change BLOB NOT NULL
  );
  CREATE INDEX outbox_set_aside ON outbox (id) WHERE set_aside;
  CREATE INDEX outbox_by_previous ON outbox (previous) WHERE previous > 0;

  CREATE TABLE refusals (writer BLOB NOT NULL, sequence INTEGER NOT NULL, rejection BLOB);

  CREATE VIEW evictable AS
    SELECT id, size, blob IN (SELECT blob FROM records WHERE blob IS NOT NULL) AS in_use FROM cached
    WHERE blob NOT IN (SELECT blob FROM outbox WHERE blob IS NOT NULL
                       UNION SELECT blob FROM records WHERE queued IS NOT NULL AND blob IS NOT NULL)
)";

}  // namespace

State::State(const Path& path, uint64_t cache_bytes_max)
    : writer(random_id()),
      directory(path),
      database(directory.database(), kSchema),
      cache(database, notes, directory.large_values(), cache_bytes_max) {}

void State::scrub_if_due() {
  if (!notes.get(ValueCache::kScrubNote)) return;
  // Queued writes hold on to the values that they were made from, so there is another scrub when those have gone.
  const ChangeId waited_for = notes.number(ValueCache::kScrubNote);
  const ChangeId first = outbox.first();
  if (first != 0 && first <= waited_for) return;
  cache.drop_unused();
  if (!database.shrink()) return;
  const bool again = waited_for < 0 && first != 0;
  notes.set(ValueCache::kScrubNote, again ? std::to_string(outbox.last()) : std::optional<std::string>());
}

}  // namespace gitkv::local
