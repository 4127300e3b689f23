#pragma once

#include "engine/relay/receiver.h"
#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// /batch: hands a relayed batch to the publisher, and waits for as long as ?wait says.
Response post_batch(relay::Receiver& receiver, const Request& request);

}  // namespace gitkv::serve
