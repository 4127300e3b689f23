#include "mount-tools/describe.h"

#include <fmt/core.h>

#include "engine/record/refs.h"
#include "mount-tools/record_json.h"

namespace gitkv::tools {

JsonLine describe(Store& store, const Record& record) {
  JsonLine line;
  line.key(record.key)
      .text("kind", kind_name(record.kind))
      .number("size", static_cast<int64_t>(record.value.content_size()));
  line.text("mode", fmt::format("{:o}", record.mode)).text("mtime", iso_time(record.mtime));
  line.number("revision", static_cast<int64_t>(record.revision.number)).text("state", store.state_of(record));
  line.text("blob", record.value.blob.hex());
  if (record.is_record() && store.setting("layout") == "branches")
    line.text("commit", refs_of(record).at(branch_name(record.key.uuid())).hex());
  add_properties(line, record);
  return line;
}

JsonLine describe_change(const Entry& entry) {
  JsonLine line;
  line.number("revision", static_cast<int64_t>(entry.revision.number)).text("time", iso_time(entry.published));
  line.text("action", action_of(entry)).key(entry.key);
  if (entry.exists())
    line.number("size", static_cast<int64_t>(entry.value.content_size())).text("blob", entry.value.blob.hex());
  if (entry.derived) line.raw("derived", "true");
  if (entry.renamed_from) line.text("renamed_from", entry.renamed_from->text());
  add_properties(line, entry);
  return line;
}

}  // namespace gitkv::tools
