#include "mount-tools/serve/watch.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "mount-tools/describe.h"
#include "mount-tools/units.h"

namespace gitkv::serve {
namespace {

using namespace std::chrono_literals;

/// Proxies close a stream that stays silent for long.
constexpr Duration kSilenceMax = 15s;
constexpr size_t kPieceBytes = 16 << 10;

std::string notice(std::string_view kind, std::string_view message) {
  return fmt::format("event: {}\ndata: {}\n\n", kind, tools::JsonLine().text(kind, printable(message)).object());
}

/// One client's stream. An event's id is the last revision of which the client then has every change, so that one that
/// resumes from it misses nothing.
class Watcher {
 public:
  Watcher(Feed& feed, Budget& places, std::string prefix, Revision since)
      : feed_(feed), place_(places), prefix_(std::move(prefix)), reached_(since) {
    if (!place_.grow_to(1))
      throw Refusal(Code::unavailable, "there are too many watchers; try again, or raise --max-connections");
    take_batch();
  }

  std::optional<std::string> next() {
    if (has_ended_) return std::nullopt;
    try {
      if (!batch_) take_batch();
    } catch (const Error& error) {
      has_ended_ = !is_passing(error);
      if (has_ended_) return notice("error", error.what());
    }
    while (batch_ && piece_.size() < kPieceBytes) advance();
    if (piece_.empty() && now() >= silent_until_) piece_ = fmt::format("id: {}\n\n", reached_.number);
    if (piece_.empty()) {
      std::this_thread::sleep_for(Patience::kCheckInterval);
    } else {
      silent_until_ = now() + kSilenceMax;
    }
    return std::exchange(piece_, {});
  }

 private:
  void take_batch() {
    batch_ = feed_.next(reached_);
    if (!batch_) return;
    if (batch_->warning) piece_ += notice("warning", *batch_->warning);
    at_ = next_wanted(0);
  }

  [[nodiscard]] size_t next_wanted(size_t at) const {
    for (; at < batch_->entries.size(); ++at) {
      const Entry& entry = batch_->entries[at];
      if (entry.revision > reached_ && tools::is_watched(entry, prefix_)) break;
    }
    return at;
  }

  /// Adds the batch's next event to the piece, or is done with the batch.
  void advance() {
    const std::vector<Entry>& entries = batch_->entries;
    if (at_ == entries.size()) {
      reached_ = std::exchange(batch_, nullptr)->through;
      return;
    }
    const Entry& entry = entries[at_];
    at_ = next_wanted(at_ + 1);
    const bool ends_revision = at_ == entries.size() || entries[at_].revision != entry.revision;
    piece_ += fmt::format("id: {}\ndata: {}\n\n", entry.revision.number - (ends_revision ? 0 : 1),
                          tools::describe_change(entry).object());
  }

  Feed& feed_;
  Budget::Share place_;
  std::string prefix_;
  Revision reached_;
  std::shared_ptr<const Feed::Batch> batch_;
  /// The next of its entries to send.
  size_t at_ = 0;
  std::string piece_;
  Instant silent_until_;
  bool has_ended_ = false;
};

}  // namespace

Response Watchers::start(const Request& request) {
  // This throws in a sealed store without the password, where no key could be named or matched.
  records_.store().bind(Key::from_string(""));
  const auto watcher =
      std::make_shared<Watcher>(feed_, places_, request.parameter("prefix").value_or(""), starting_point(request));
  return {.headers = {{"Content-Type", "text/event-stream"}, {"X-Accel-Buffering", "no"}},
          .stream = [watcher] { return watcher->next(); }};
}

Revision Watchers::starting_point(const Request& request) {
  records_.freshen(request);
  // A client that reconnects sends both, and the header is the later.
  const std::optional<std::string> resumed = request.header("Last-Event-ID");
  const std::optional<std::string> text = resumed ? resumed : request.parameter("since");
  if (!text) return feed_.tip();
  const Revision since{tools::parse_revision(*text, resumed ? "Last-Event-ID" : "?since")};
  if (since > feed_.tip()) records_.freshen(request, 0s);
  if (since <= feed_.tip()) return since;
  throw Refusal(Code::bad_request, fmt::format("the store is only at revision {}", feed_.tip().number));
}

}  // namespace gitkv::serve
