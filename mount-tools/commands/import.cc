#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include <unordered_map>
#include <utility>

#include "engine/base/pipeline.h"
#include "engine/local/packing.h"
#include "mount-tools/file_tree.h"
#include "mount-tools/invocation.h"
#include "mount-tools/line_reader.h"
#include "mount-tools/output.h"
#include "mount-tools/progress.h"

namespace gitkv::tools {
namespace {

using Take = std::function<void(Incoming)>;

size_t weight_of(const Incoming& incoming) { return 1 + (incoming.value ? incoming.value->size() >> 10 : 0); }

/// Holds all the input, checked, until it is queued in one go. The values wait on disk, unless they may be secret.
class Staging {
 public:
  explicit Staging(Store& store)
      : values_(store.protection() == Store::Protection::none ? File(store.state_directory(), O_TMPFILE | O_RDWR, 0600)
                                                              : File::in_memory()) {}

  [[nodiscard]] size_t size() const { return changes_.size(); }

  void add(const Incoming& incoming) {
    if (incoming.value) unwritten_ += *incoming.value;
    if (unwritten_.size() >= kPieceBytes) values_.write(std::exchange(unwritten_, {}));
    changes_.push_back(local::pack(incoming.change));
  }

  /// Returns the keys.
  std::vector<Key> queue(Store& store) {
    const bool is_sealed = store.protection() == Store::Protection::sealed;
    std::vector<Key> keys;
    Progress progress("Queueing", size());
    values_.write(std::exchange(unwritten_, {}));
    const auto queue_one = [&](Incoming& incoming) {
      Change& change = incoming.change;
      keys.push_back(change.key = store.bind(std::move(change.key)));
      if (is_sealed) change.encrypt.reset();
      std::vector<Edit> edits;
      edits.push_back(edit_for(std::move(change), incoming.value));
      store.write(std::move(edits));
      progress.show(keys.size());
    };
    store.together([&] { pipeline<Incoming>([&](const Take& take) { unload(take); }, queue_one, weight_of); });
    return keys;
  }

 private:
  static constexpr size_t kPieceBytes = 256 << 10;

  void unload(const Take& take) {
    uint64_t offset = 0;
    for (const std::string& packed : std::exchange(changes_, {})) {
      Incoming incoming{local::unpack_change(packed), std::nullopt};
      if (incoming.change.value)
        offset += incoming.value.emplace(values_.read_at(offset, incoming.change.value->size)).size();
      take(std::move(incoming));
    }
  }

  File values_;
  std::string unwritten_;
  std::vector<std::string> changes_;  ///< Packed.
};

void read_lines(File file, const std::string& name, const Take& take) {
  constexpr size_t kLineBytesMax = 6 * kValueBytesMax + (1 << 20);  // A byte may be escaped as \u0000.
  LineReader lines(std::move(file), kLineBytesMax);
  std::unordered_map<Uuid, size_t> seen_on;
  try {
    while (const std::optional<std::string_view> line = lines.next()) {
      if (trim(*line).empty()) continue;
      if (trim(*line).starts_with('[') || trim(*line) == "{") {
        throw Error(Fault::invalid, "each line must be one whole object; `jq -c '.[]'` or `jq -c .` makes it so");
      }
      Incoming incoming = record_from_json(JsonValue::parse(*line, kDocumentDepthMax));
      const Key& key = incoming.change.key;
      if (const auto [first, is_new] = seen_on.emplace(key.uuid(), lines.number()); !is_new) {
        throw Error(Fault::invalid, fmt::format("{} is also on line {}; keep one", key.display(), first->second));
      }
      take(std::move(incoming));
    }
  } catch (const Error& error) {
    throw Error(error.fault(), fmt::format("{}, line {}: {}", printable(name), lines.number(), error.what()));
  }
}

void read_source(const std::string& source, const Take& take) {
  const auto check = [&](Incoming incoming) {
    check_xattr_size(changed(std::nullopt, incoming.change, wall_time()).xattrs);
    take(std::move(incoming));
  };
  if (source == "-") return read_lines(File(dup(STDIN_FILENO)), "standard input", check);
  std::filesystem::is_directory(source) ? read_tree(source, check) : read_lines(File(source, O_RDONLY), source, check);
}

void run_import(Invocation& invocation) {
  Store& store = invocation.store();
  Staging staging(store);
  try {
    Progress progress("Reading", 0);
    read_source(invocation.line.arguments[0], [&](const Incoming& incoming) {
      staging.add(incoming);
      progress.show(staging.size());
    });
  } catch (const std::runtime_error& error) {
    throw Error(Fault::invalid, std::string(error.what()) + "; nothing was imported");
  }
  store.expect_bulk_work(staging.size());
  const std::vector<Key> keys = staging.queue(store);
  if (!invocation.line.has("no-wait")) invocation.publish_all();
  invocation.finish_write(keys);
  const auto records = std::ranges::count(keys, Key::Space::record, &Key::space);
  invocation.wants_json() ? JsonLine().number("imported", records).print()
                          : print("Imported " + counted(records, "record") + "\n");
}

}  // namespace

Command import_command() {
  return {
      "import",
      "DIR|FILE.jsonl",
      "Add a tree of files, or JSON Lines",
      R"(Each line is {"key": K, "value": V}, or a line from `gitkv export`; - reads standard input. K is any JSON value. A
string V is stored as its text, and other JSON as itself. If any line or file is bad, nothing is imported. Here
--timeout is how long the queue may stand still.
)",
      {kNoWaitOption},
      {"gitkv import ./config", "gitkv -s old.git export | gitkv -s new.git import -"},
      run_import};
}

}  // namespace gitkv::tools
