#include "engine/log/merge.h"

#include <algorithm>
#include <list>
#include <span>

#include "engine/base/error.h"

namespace gitkv::log {
namespace {

/// Goes through the lines of one section of a run.
class Cursor {
 public:
  Cursor(const FetchedRuns& runs, std::span<const Shard> shards) : runs_(runs), unread_(shards) { advance(); }

  [[nodiscard]] bool is_done() const { return !line_; }
  [[nodiscard]] const Line& line() const { return *line_; }

  void advance() {
    for (; rest_.empty() && !unread_.empty(); unread_ = unread_.subspan(1)) rest_ = text_ = runs_.read(unread_.front());
    const Uuid previous = line_ ? line_->uuid : Uuid();
    line_ = rest_.empty() ? std::optional<Line>() : Line::take(rest_);
    if (line_ && line_->uuid < previous) throw Error(Fault::damaged, "a run of the log is damaged: it is out of order");
  }

 private:
  const FetchedRuns& runs_;
  std::span<const Shard> unread_;
  std::string text_;
  std::string_view rest_;
  std::optional<Line> line_;
};

}  // namespace

Run merge_runs(const std::vector<Run>& group, const Erasure& erasure, git::ObjectBuilder& objects, git::Fetcher& remote,
               const Patience& patience) {
  const FetchedRuns fetched(remote, group, Selection::everything(), patience);
  // In this order, each key's entries come oldest first.
  std::list<Cursor> cursors;
  for (const Manifest& manifest : fetched.manifests()) {
    cursors.emplace_back(fetched, manifest.past);
    cursors.emplace_back(fetched, manifest.latest);
  }
  RunWriter writer(objects);
  while (cursors.remove_if([](const Cursor& cursor) { return cursor.is_done(); }), !cursors.empty()) {
    Cursor& least = *std::ranges::min_element(cursors, {}, [](const Cursor& cursor) { return cursor.line().uuid; });
    if (!erasure.erases(least.line().uuid, least.line().place)) writer.add(least.line());
    least.advance();
  }
  return writer.finish(fetched.outline());
}

}  // namespace gitkv::log
