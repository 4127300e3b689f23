#include "mount-tools/describe.h"

#include <fmt/core.h>

#include "engine/record/refs.h"

namespace gitkv::tools {

JsonLine describe(Store& store, const Record& record) {
  JsonLine line;
  line.key(record.key).text("kind", kind_name(record.kind)).number("size", static_cast<int64_t>(record.value.size));
  line.text("mode", fmt::format("{:o}", record.mode)).text("mtime", iso_time(record.mtime));
  line.number("revision", static_cast<int64_t>(record.revision.number)).text("state", store.state_of(record));
  line.text("blob", record.value.blob.hex());
  if (record.is_record()) line.text("commit", refs_of(record).at(branch_name(record.key.uuid())).hex());
  return line;
}

}  // namespace gitkv::tools
