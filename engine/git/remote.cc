#include "engine/git/remote.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

enum Band : char { kData = 1, kProgress = 2, kFailure = 3 };

constexpr size_t kServerWordsMax = 1 << 14;

std::unique_ptr<Transport> transport_for(const Address& address, const Path& scratch) {
  if (address.scheme == Address::Scheme::http) return http_transport(address);
  if (address.scheme == Address::Scheme::ssh) return ssh_transport(address, scratch);
  return local_transport(address);
}

std::string command(std::string_view name, const std::vector<std::string>& arguments) {
  std::string request = pkt_line("command=" + std::string(name)).append(kDelimiterPacket);
  for (const std::string& argument : arguments) request += pkt_line(argument);
  return request.append(kFlushPacket);
}

Error server_error(std::string_view words) { return {Fault::unreachable, "the repository says: " + one_line(words)}; }

void check_for_error(std::string_view line) {
  if (line.starts_with("ERR ")) throw server_error(line.substr(4));
}

Error cut_short(const Address& address) {
  return {Fault::unreachable, printable(address.text) + " gave no whole answer; check that it is a Git repository " +
                                  "whose server speaks protocol version 2"};
}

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

}  // namespace

ObjectId target(const Refs& refs, std::string_view name) {
  const auto found = refs.find(name);
  return found == refs.end() ? ObjectId() : found->second;
}

void add_updates(const Refs& from, const Refs& to, std::vector<RefUpdate>& updates) {
  for (const auto& [name, id] : to) {
    if (target(from, name) != id) updates.push_back({name, target(from, name), id});
  }
  for (const auto& [name, id] : from) {
    if (!to.contains(name)) updates.push_back({name, id, {}});
  }
}

Remote::Remote(Address address, Path scratch)
    : address_(std::move(address)), scratch_(std::move(scratch)), transport_(transport_for(address_, scratch_)) {}

Remote::~Remote() = default;

Refs Remote::list_refs(const std::vector<std::string>& prefixes, const Patience& patience) {
  std::vector<std::string> arguments;
  arguments.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) arguments.push_back("ref-prefix " + prefix);
  Refs refs;
  bool whole = false;
  const PacketSink take = [&](Packet packet) {
    whole = !packet;
    if (!packet) return;
    check_for_error(*packet);
    std::string_view line = chomp(*packet);
    const std::optional<ObjectId> id = ObjectId::from_hex(take_until(line, ' '));
    if (!id) throw cut_short(address_);
    refs.emplace_hint(refs.end(), take_until(line, ' '), *id);
  };
  transport_->upload_pack(command("ls-refs", arguments), take, patience);
  // Half a list would look like deleted records.
  if (!whole) throw cut_short(address_);
  return refs;
}

PackReader Remote::fetch(const Fetch& fetch, const Patience& patience) {
  std::vector<std::string> arguments{"no-progress", "ofs-delta"};
  for (const ObjectId& want : fetch.wants) arguments.push_back("want " + want.hex());
  if (fetch.have) arguments.push_back("have " + fetch.have->hex());
  if (fetch.without_parents) arguments.emplace_back("deepen 1");
  arguments.emplace_back("done");

  PackReader pack(scratch_);
  bool in_pack = false;
  bool whole = false;
  uint64_t received = 0;
  const PacketSink take = [&](Packet packet) {
    whole = in_pack && !packet;
    if (!packet || packet->empty()) return;
    received += packet->size();
    if (received > fetch.bytes_max) throw Error(Fault::unreachable, "the repository sent more than was asked for");
    check_for_error(*packet);
    if (!in_pack) {
      in_pack = chomp(*packet) == "packfile";
    } else if (packet->front() == kData) {
      pack.append(packet->substr(1));
    } else if (packet->front() == kFailure) {
      throw server_error(packet->substr(1));
    }
  };
  transport_->upload_pack(command("fetch", arguments), take, patience);
  if (!whole) throw cut_short(address_);
  pack.finish();
  return pack;
}

std::optional<std::string> Remote::push(const std::vector<RefUpdate>& updates, std::string_view pack,
                                        const Patience& patience) {
  std::string request;
  std::vector<std::string> names;
  for (const RefUpdate& update : updates) {
    std::string line = fmt::format("{} {} {}", update.from.hex(), update.to.hex(), update.name);
    if (names.empty()) line.append(1, '\0').append(" report-status side-band-64k atomic quiet");
    request += pkt_line(line);
    names.push_back(update.name);
  }
  request += kFlushPacket;
  if (std::ranges::any_of(updates, [](const RefUpdate& update) { return bool(update.to); })) request += pack;

  PushReport report;
  try {
    transport_->receive_pack(
        request, names, [&](Packet packet) { report.take(packet); }, patience);
  } catch (const Error& error) {
    if (error.fault() == Fault::refused) return error.what();
    throw;
  }
  if (report.whole() && report.accepted() == updates.size()) return std::nullopt;
  if (report.whole() && report.accepted() == 0) return report.refusal();
  throw Error(Fault::unreachable, "the repository did not confirm the push. " + one_line(report.messages()));
}

void Remote::require_atomic_push(const Patience& patience) {
  if (contains(" " + transport_->push_capabilities(patience) + " ", " atomic ")) return;
  throw Error(Fault::denied, printable(address_.text) + " can't push atomically, so writes would not be safe; " +
                                 "set receive.advertiseAtomic there, or use another host");
}

std::optional<HostTime> Remote::clock(const Patience& patience) { return transport_->clock(patience); }

FileLock Remote::take_turn(const Patience& patience) { return transport_->take_turn(patience); }

HttpAccess* Remote::http() { return transport_->http(); }

}  // namespace gitkv::git
