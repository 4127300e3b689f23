#include "engine/git/remote.h"

#include "engine/base/error.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

std::string command(std::string_view name, const std::vector<std::string>& arguments) {
  std::string request = pkt_line("command=" + std::string(name)).append(kDelimiterPacket);
  for (const std::string& argument : arguments) request += pkt_line(argument);
  return request.append(kFlushPacket);
}

/// Throws if they are git's words for an object that is missing or corrupt.
void check_for_loss(std::string_view words) {
  if (!contains(words, "not our ref") && !contains(words, "repository corruption")) return;
  throw Unfetchable(Fault::unreachable, "the repository says: " + one_line(words));
}

Error cut_short(const Address& address) {
  return {Fault::unreachable, printable(address.text) + " gave no whole answer; check that it is a Git repository " +
                                  "whose server speaks protocol version 2"};
}

}  // namespace

std::unique_ptr<Transport> transport_for(const Address& address, const Path& scratch) {
  if (address.scheme == Address::Scheme::http) return http_transport(address);
  if (address.scheme == Address::Scheme::ssh) return ssh_transport(address, scratch);
  return local_transport(address);
}

void fetch_through(Transport& transport, const Address& address, const PackRequest& request, const Sink& pack,
                   const Patience& patience) {
  std::vector<std::string> arguments{"no-progress", "ofs-delta"};
  for (const ObjectId& want : request.wants) arguments.push_back("want " + want.hex());
  for (const ObjectId& have : request.haves) arguments.push_back("have " + have.hex());
  if (request.without_parents) arguments.emplace_back("deepen 1");
  if (request.without_blobs) arguments.emplace_back("filter blob:none");
  arguments.emplace_back("done");

  constexpr uint64_t kOtherBytesMax = 64 << 20;
  bool in_pack = false;
  bool whole = false;
  uint64_t other_bytes = 0;
  const PacketSink take = [&](Packet packet) {
    whole = in_pack && !packet;
    if (!packet || packet->empty()) return;
    if (in_pack && packet->front() == kData) return pack(packet->substr(1));
    check_for_loss(packet->substr(packet->starts_with("ERR ") ? 4 : 1));
    check_for_error(*packet);
    if (in_pack && packet->front() == kFailure) throw_server_error(packet->substr(1));
    if ((other_bytes += packet->size()) > kOtherBytesMax) throw cut_short(address);
    in_pack = in_pack || chomp(*packet) == "packfile";
  };
  transport.upload_pack(command("fetch", arguments), take, patience);
  if (!whole) throw cut_short(address);
}

void fetch_apart(Fetcher& fetcher, const Fetch& fetch,
                 const std::function<void(const std::vector<ObjectId>&, const PackReader&)>& take,
                 const std::function<void(ObjectId, const Error&)>& lose, const Patience& patience) {
  if (fetch.wants.empty()) return;
  std::optional<PackReader> pack;
  try {
    pack = fetcher.fetch(fetch, patience);
  } catch (const Unfetchable& error) {
    if (fetch.wants.size() == 1) return lose(fetch.wants.front(), error);
  }
  if (pack) return take(fetch.wants, *pack);
  const auto middle = fetch.wants.begin() + std::ssize(fetch.wants) / 2;
  Fetch half = fetch;
  half.wants = {fetch.wants.begin(), middle};
  fetch_apart(fetcher, half, take, lose, patience);
  half.wants = {middle, fetch.wants.end()};
  fetch_apart(fetcher, half, take, lose, patience);
}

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
  // Room for some three million.
  constexpr uint64_t kListBytesMax = 256 << 20;
  Refs refs;
  uint64_t bytes = 0;
  bool whole = false;
  const PacketSink take = [&](Packet packet) {
    whole = !packet;
    if (!packet) return;
    check_for_error(*packet);
    if ((bytes += packet->size()) > kListBytesMax)
      throw Error(Fault::damaged, "the repository has more refs than a store can; delete those that aren't needed");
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
  if (std::optional<PackReader> in_place = transport_->read_blobs(fetch.wants)) return std::move(*in_place);
  PackReader pack(scratch_, {std::min(fetch.limits.object_bytes, fetch.bytes_max), fetch.limits.total_bytes});
  uint64_t received = 0;
  const Sink take = [&](std::string_view bytes) {
    received += bytes.size();
    if (received > fetch.bytes_max) throw Unfetchable(Fault::damaged, "the repository sent more than was asked for");
    pack.append(bytes);
  };
  const std::vector<ObjectId> haves(fetch.have ? 1 : 0, fetch.have.value_or(ObjectId()));
  fetch_through(*transport_, address_, {fetch.wants, haves, fetch.without_parents, fetch.without_blobs}, take,
                patience);
  try {
    pack.finish(patience);
  } catch (const Unfetchable&) {
    if (!fetch.may_be_partial) throw;
  }
  return pack;
}

std::optional<std::string> Remote::push(const std::vector<RefUpdate>& updates, const Pack& pack,
                                        const Patience& patience) {
  return transport_->push(updates, pack, patience);
}

PushAbilities Remote::require_atomic_push(const Patience& patience) {
  const std::string capabilities = " " + transport_->push_capabilities(patience) + " ";
  if (contains(capabilities, " atomic ")) return {.takes_thin_packs = !contains(capabilities, " no-thin ")};
  throw Error(Fault::denied, printable(address_.text) + " can't push atomically, so writes would not be safe; " +
                                 "set receive.advertiseAtomic there, or use another host");
}

std::optional<HostTime> Remote::clock(const Patience& patience) { return transport_->clock(patience); }

FileLock Remote::take_turn(const Patience& patience) { return transport_->take_turn(patience); }

HttpAccess* Remote::http() { return transport_->http(); }

}  // namespace gitkv::git
