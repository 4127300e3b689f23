#include "engine/local/checkpointer.h"

#include <sqlite3.h>

#include <system_error>
#include <utility>

#include "engine/base/signals.h"

namespace gitkv::local {

Checkpointer::Checkpointer(sqlite3* writer, std::function<void()> checkpoint_apart)
    : writer_(writer), checkpoint_apart_(std::move(checkpoint_apart)) {
  const auto hook = [](void* self, sqlite3* /*writer*/, const char* /*schema*/, int pages) {
    static_cast<Checkpointer*>(self)->after_commit(pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_, hook, this);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_, nullptr, nullptr); }

void Checkpointer::finish() { apart_ = {}; }

void Checkpointer::after_commit(int pages) {
  constexpr int kPagesMax = 4000;
  const int before = std::exchange(last_pages_, pages);
  if (apart_.valid() && apart_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  // The log starts afresh only after a checkpoint that no commit has overtaken, so the next one is made here.
  const bool follows_another = std::exchange(apart_, {}).valid();
  if (pages < kPagesMax) return;
  if (!follows_another && pages - (before < pages ? before : 0) >= kPagesMax) {
    try {
      const SignalsBlocked blocked;
      apart_ = std::async(std::launch::async, checkpoint_apart_);
      return;
    } catch (const std::system_error&) {
      // There is no thread to be had.
    }
  }
  sqlite3_wal_checkpoint(writer_, nullptr);
}

}  // namespace gitkv::local
