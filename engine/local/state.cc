#include "engine/local/state.h"

#include "engine/base/random.h"

namespace gitkv::local {
namespace {

constexpr const char* kSchema = R"(
  CREATE TABLE notes (name BLOB PRIMARY KEY, text BLOB NOT NULL) WITHOUT ROWID;

  CREATE TABLE records (
    name BLOB PRIMARY KEY,  -- A shelf and the key, as it is seen here.
    uuid BLOB NOT NULL UNIQUE,
    blob BLOB,              -- Of the value that is seen here.
    revision INTEGER,       -- Of the published entry, if that has a value.
    last_change INTEGER,    -- In the outbox; 0 if `queued` shows a change by hand that the log lacks.
    published BLOB,         -- Entries, encoded as in the log.
    queued BLOB
  ) WITHOUT ROWID;
  CREATE INDEX records_unlogged ON records (last_change) WHERE last_change = 0;
  CREATE INDEX records_by_revision ON records (revision) WHERE revision IS NOT NULL;

  CREATE TABLE cached (id INTEGER PRIMARY KEY, blob BLOB NOT NULL, size INTEGER NOT NULL, bytes BLOB NOT NULL,
                       UNIQUE (blob, size));

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY, writer BLOB NOT NULL, sequence INTEGER NOT NULL, previous INTEGER NOT NULL,
    queued_at INTEGER NOT NULL, exact INTEGER NOT NULL, set_aside INTEGER NOT NULL, rejection BLOB, blob BLOB,
    change BLOB NOT NULL
  );
  CREATE INDEX outbox_set_aside ON outbox (id) WHERE set_aside;

  CREATE TABLE refusals (writer BLOB NOT NULL, sequence INTEGER NOT NULL, rejection BLOB);

  CREATE TABLE drafts (
    writer BLOB, number INTEGER, kept_at INTEGER NOT NULL, blob BLOB, size INTEGER NOT NULL, change BLOB NOT NULL,
    PRIMARY KEY (writer, number)
  ) WITHOUT ROWID
)";

}  // namespace

State::State(const Path& path, uint64_t cache_bytes_max)
    : writer(random_id()),
      directory(path),
      database(directory.database(), kSchema),
      cache(database, notes, cache_bytes_max) {}

}  // namespace gitkv::local
