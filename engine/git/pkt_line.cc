#include "engine/git/pkt_line.h"

#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::git {
namespace {

constexpr size_t kLengthSize = 4;

}  // namespace

std::string pkt_line(std::string_view text) { return fmt::format("{:04x}{}\n", kLengthSize + text.size() + 1, text); }

void PacketParser::feed(std::string_view bytes) {
  unfinished_ += bytes;
  std::string_view rest = unfinished_;
  while (rest.size() >= kLengthSize) {
    const auto length = parse_integer<size_t>(rest.substr(0, kLengthSize), 16);
    if (!length) {
      throw Error(Fault::unreachable, "the server's answer is not Git's protocol: " + one_line(rest.substr(0, 60)));
    }
    if (rest.size() < *length) break;
    sink_(*length < kLengthSize ? Packet() : rest.substr(kLengthSize, *length - kLengthSize));
    rest.remove_prefix(std::max(*length, kLengthSize));
  }
  unfinished_.erase(0, unfinished_.size() - rest.size());
}

std::string_view chomp(std::string_view payload) {
  if (payload.ends_with('\n')) payload.remove_suffix(1);
  return payload;
}

void throw_server_error(std::string_view words) {
  throw Error(Fault::unreachable, "the repository says: " + one_line(words));
}

void check_for_error(std::string_view payload) {
  if (payload.starts_with("ERR ")) throw_server_error(payload.substr(4));
}

}  // namespace gitkv::git
