#pragma once

#include <span>

#include "engine/git/pack_writer.h"
#include "engine/git/pkt_line.h"
#include "engine/git/remote.h"

namespace gitkv::git {

/// Carries a request to `receive-pack`, and passes on its answer.
using ReceivePack = std::function<void(std::string_view request, const PacketSink& answer)>;

/// Words an atomic push for `receive-pack`, and reads its report. The result is that of Remote::push.
std::optional<std::string> push_through(const ReceivePack& receive_pack, std::span<const RefUpdate> updates,
                                        std::string_view pack);

}  // namespace gitkv::git
