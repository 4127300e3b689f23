#include "engine/local/drafts.h"

#include "engine/record/encoding.h"

namespace gitkv::local {

void Drafts::keep(uint64_t number, const Edit& edit) {
  const std::optional<Value> value = edit.content ? edit.content->value : edit.change.value;
  database_.transact([&] {
    if (edit.content) cache_.put(edit.content->value, edit.content->bytes);
    database_.execute("REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", writer_, number, unix_milliseconds(wall_time()),
                      value ? value->blob : std::optional<ObjectId>(), value ? value->size : 0,
                      encode_change(edit.change));
  });
}

void Drafts::discard(uint64_t number) {
  database_.execute("DELETE FROM drafts WHERE writer = ? AND number = ?", writer_, number);
}

void Drafts::recover(const StateDirectory& directory) {
  std::vector<std::string> writers;
  for (auto rows = database_.query("SELECT DISTINCT writer FROM drafts"); rows.next();)
    writers.emplace_back(rows.bytes(0));
  for (const std::string& writer : writers) {
    if (directory.is_present(writer)) continue;
    database_.transact([&] {
      for (auto rows =
               database_.query("SELECT blob, size, change FROM drafts WHERE writer = ? ORDER BY kept_at", writer);
           rows.next();) {
        const Value value{rows.id(0), static_cast<uint64_t>(rows.integer(1))};
        Edit edit{decode_change(rows.bytes(2)), std::nullopt};
        const std::optional<std::string> bytes = cache_.get(value);
        if (bytes) edit.content = {value, *bytes};
        outbox_.add({std::move(edit)});
      }
      database_.execute("DELETE FROM drafts WHERE writer = ?", writer);
    });
  }
}

bool Drafts::any_between(Time first, Time last) {
  return database_.number("SELECT 1 FROM drafts WHERE kept_at BETWEEN ? AND ?", unix_milliseconds(first),
                          unix_milliseconds(last)) != 0;
}

}  // namespace gitkv::local
