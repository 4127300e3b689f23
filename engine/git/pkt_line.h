#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gitkv::git {

constexpr std::string_view kFlushPacket = "0000";
constexpr std::string_view kDelimiterPacket = "0001";

/// The first byte of a packet on a connection with side bands.
enum Band : char { kData = 1, kProgress = 2, kFailure = 3 };

/// `text` and a newline, framed.
std::string pkt_line(std::string_view text);

/// A packet's payload; nothing for a flush or a delimiter.
using Packet = std::optional<std::string_view>;
using PacketSink = std::function<void(Packet)>;

/// Cuts a byte stream into packets. Throws Fault::unreachable at bytes that aren't Git's protocol.
class PacketParser {
 public:
  explicit PacketParser(PacketSink sink) : sink_(std::move(sink)) {}

  void feed(std::string_view bytes);

 private:
  PacketSink sink_;
  std::string unfinished_;
};

/// A text packet without its final newline.
std::string_view chomp(std::string_view payload);

[[noreturn]] void throw_server_error(std::string_view words);
/// Throws if the packet is the server's report of an error.
void check_for_error(std::string_view payload);

}  // namespace gitkv::git
