#include <fcntl.h>

#include "mount-tools/file_tree.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/progress.h"

namespace gitkv::tools {
namespace {

using Writer = std::function<void(const Entry&, std::string_view value)>;

void write_all(Store& store, const std::vector<Record>& records, const Writer& write) {
  Progress progress("Exporting", records.size());
  size_t done = 0;
  store.for_each_value(records, {}, [&](const Record& record, const Bytes& value) {
    write(record, value ? std::string_view(*value) : "");
    progress.show(++done);
  });
}

void export_lines(Store& store, const std::vector<Record>& records, const Path& target) {
  // An export that fails half-way must not replace the last good one.
  const TemporaryDirectory nursery(std::filesystem::absolute(target).parent_path());
  const File file(nursery.path() / "export", O_WRONLY | O_CREAT, 0600);
  write_all(store, records,
            [&](const Entry& entry, std::string_view value) { file.write(record_to_json(entry, value)); });
  file.sync();
  std::filesystem::rename(nursery.path() / "export", target);
}

void run_export(Invocation& invocation) {
  Store& store = invocation.store();
  const std::string target = invocation.line.argument(0).value_or("-");
  const bool as_tree = target != "-" && !target.ends_with(".jsonl") && !target.ends_with(".ndjson");
  std::vector<Record> records;
  store.together([&] {
    if (const std::vector<Record> pathless = as_tree ? store.present().pathless() : std::vector<Record>();
        !pathless.empty()) {
      throw Error(Fault::invalid, "the key " + printable(pathless.front().key.text()) +
                                      " has no path of its own; export to a .jsonl file instead");
    }
    store.present().scan_with_directories("", [&](const Record& record) { records.push_back(record); });
  });
  // Before anything is written.
  for (const Record& record : records) store.require_readable(record);

  if (target == "-")
    return write_all(store, records,
                     [](const Entry& entry, std::string_view value) { print(record_to_json(entry, value)); });
  if (!as_tree) return export_lines(store, records, target);
  TreeWriter tree(target);
  write_all(store, records, [&](const Entry& entry, std::string_view value) { tree.add(entry, value); });
  tree.finish();
}

}  // namespace

Command export_command() {
  return {"export",
          "[DIR|FILE.jsonl]",
          "Write out the store, as JSON Lines or as a tree",
          "Without an argument it prints JSON Lines, sorted by key. `gitkv import` reads either form back.\n",
          {},
          {"gitkv export > backup.jsonl", "gitkv export ./snapshot"},
          run_export};
}

}  // namespace gitkv::tools
