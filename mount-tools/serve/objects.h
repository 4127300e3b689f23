#pragma once

#include "mount-tools/serve/records.h"

// /object: keys and values in JSON.

namespace gitkv::serve {

Response get_object(Records& records, const Request& request, std::string_view name);
Response post_object(Records& records, const Request& request);

}  // namespace gitkv::serve
