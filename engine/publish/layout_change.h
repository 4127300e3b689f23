#pragma once

#include "engine/publish/publisher.h"

namespace gitkv::publish {

/// Freezes the store, makes or removes every record's refs, and thaws it with `finish`, which sets the layout.
/// Writers queue meanwhile. If it is cut short, running it again for either layout carries on.
void change_layout(bool to_packed, const std::function<Proposal(const log::Head&)>& finish, Publisher& publisher,
                   local::Index& index, const Address& address, const Patience& patience);

}  // namespace gitkv::publish
