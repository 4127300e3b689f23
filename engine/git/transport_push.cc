#include "engine/git/transport_push.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/base/buffer.h"
#include "engine/base/error.h"

namespace gitkv::git {
namespace {

constexpr size_t kServerWordsMax = 1 << 14;

/// What `receive-pack` answered.
class PushReport {
 public:
  void take(Packet packet) {
    if (!packet || packet->empty()) return;
    if (packet->front() == kData) return lines_.feed(packet->substr(1));
    check_for_error(*packet);
    if (messages_.size() < kServerWordsMax) messages_ += packet->substr(1);
  }

  [[nodiscard]] bool whole() const { return whole_; }
  [[nodiscard]] size_t accepted() const { return accepted_; }
  [[nodiscard]] const std::string& messages() const { return messages_; }
  [[nodiscard]] std::string refusal() const {
    std::string words = messages_;
    for (const std::string& reason : reasons_) words += "\n(" + reason + ")";
    return one_line(words);
  }

 private:
  void take_line(Packet packet) {
    whole_ = !packet;
    std::string_view line = chomp(packet.value_or(""));
    const std::string_view verdict = take_until(line, ' ');
    if (verdict == "ok") ++accepted_;
    if (verdict == "ng") take_until(line, ' ');
    if ((verdict == "ng" || (verdict == "unpack" && line != "ok")) && reasons_.size() < 4) reasons_.emplace(line);
  }

  PacketParser lines_{[this](Packet packet) { take_line(packet); }};
  std::string messages_;
  std::set<std::string> reasons_;
  size_t accepted_ = 0;
  bool whole_ = false;
};

std::string push_request(std::span<const RefUpdate> updates, std::string_view pack) {
  constexpr size_t kUsualLineSize = 128;
  std::string request = with_room((updates.size() + 1) * kUsualLineSize + pack.size());
  for (const RefUpdate& update : updates) {
    std::string line = fmt::format("{} {} {}", update.from.hex(), update.to.hex(), update.name);
    if (request.empty()) line.append(1, '\0').append(" report-status side-band-64k atomic quiet");
    request += pkt_line(line);
  }
  request += kFlushPacket;
  if (std::ranges::any_of(updates, [](const RefUpdate& update) { return bool(update.to); })) request += pack;
  return request;
}

}  // namespace

std::optional<std::string> push_through(const ReceivePack& receive_pack, std::span<const RefUpdate> updates,
                                        std::string_view pack) {
  PushReport report;
  try {
    receive_pack(push_request(updates, pack), [&](Packet packet) { report.take(packet); });
  } catch (const Error& error) {
    if (error.fault() == Fault::refused) return error.what();
    throw;
  }
  if (report.whole() && report.accepted() == updates.size()) return std::nullopt;
  if (report.whole() && report.accepted() == 0) return report.refusal();
  throw Error(Fault::unreachable, "the repository did not confirm the push. " + one_line(report.messages()));
}

}  // namespace gitkv::git
