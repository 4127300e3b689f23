#include "engine/relay/parcel.h"

#include <fmt/format.h>

#include "engine/record/json_value.h"

namespace gitkv::relay {

std::string Outcome::json() const {
  std::vector<uint64_t> sequences;
  sequences.reserve(refused.size());
  for (const WriteId& write : refused) sequences.push_back(write.sequence);
  std::vector<std::string> reasons;
  reasons.reserve(rejected.size());
  for (const auto& [write, reason] : rejected)
    reasons.push_back(fmt::format(R"({{"sequence":{},"reason":{}}})", write.sequence, json_quote(reason)));
  return fmt::format(R"({{"published":{},"refused":[{}],"rejected":[{}]}})", is_published, fmt::join(sequences, ","),
                     fmt::join(reasons, ","));
}

}  // namespace gitkv::relay
