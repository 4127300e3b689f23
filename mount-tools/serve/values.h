#pragma once

#include "mount-tools/serve/records.h"

// /kv: values as bytes, and the keys.

namespace gitkv::serve {

Response get_value(Records& records, const Request& request, std::string_view name);
Response put_value(Records& records, const Request& request, std::string_view name);
Response delete_value(Records& records, const Request& request, std::string_view name);
Response scan(Records& records, const Request& request);

}  // namespace gitkv::serve
