#pragma once

#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// `{"error": MESSAGE}`, with the status that suits the failure.
Response response_for(const std::exception& failure);

}  // namespace gitkv::serve
