#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <unordered_map>

#include "mount-tools/file_tree.h"
#include "mount-tools/invocation.h"
#include "mount-tools/line_reader.h"
#include "mount-tools/output.h"
#include "mount-tools/progress.h"

namespace gitkv::tools {
namespace {

/// Holds all the input, checked, until it is queued in one go. The values wait on disk.
class Staging {
 public:
  explicit Staging(const Path& directory) : values_(directory, O_TMPFILE | O_RDWR, 0600) {}

  [[nodiscard]] size_t size() const { return changes_.size(); }

  void add(Incoming incoming) {
    check_xattr_size(changed(std::nullopt, incoming.change, wall_time()).xattrs);
    if (incoming.value) values_.write(*incoming.value);
    changes_.push_back(std::move(incoming.change));
  }

  /// Returns the keys.
  std::vector<Key> queue(Store& store) {
    std::vector<Key> keys;
    Progress progress("Queueing", size());
    values_.rewind();
    store.together([&] {
      for (Change& change : changes_) {
        keys.push_back(change.key);
        const std::optional<std::string> value =
            change.value ? values_.read_exactly(change.value->size) : std::optional<std::string>();
        store.write({edit_for(std::move(change), value)});
        progress.show(keys.size());
      }
    });
    return keys;
  }

 private:
  File values_;
  std::vector<Change> changes_;
};

void read_lines(File file, const std::string& name, const std::function<void(Incoming)>& take) {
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

void read_source(const std::string& source, Staging& staging) {
  Progress progress("Reading", 0);
  const auto take = [&](Incoming incoming) {
    staging.add(std::move(incoming));
    progress.show(staging.size());
  };
  if (source == "-") return read_lines(File(dup(STDIN_FILENO)), "standard input", take);
  std::filesystem::is_directory(source) ? read_tree(source, take) : read_lines(File(source, O_RDONLY), source, take);
}

/// Unlike other writes, an import isn't given up while its queue is still getting shorter.
void send(Store& store, Duration timeout) {
  const uint64_t total = store.queue_length();
  const std::jthread observer([&](const std::stop_token& stop) {
    Progress progress("Publishing", total);
    const Patience running([&] { return stop.stop_requested(); });
    for (; progress.is_visible() && !running.exhausted(); running.sleep(std::chrono::milliseconds(250))) {
      progress.show(total - std::min(total, store.queue_length()));
    }
  });
  for (uint64_t left = total;;) {
    try {
      return store.publish(Patience(timeout));
    } catch (const Error&) {
      if (const uint64_t length = store.queue_length(); length >= std::exchange(left, length)) throw;
    }
  }
}

void run(Invocation& invocation) {
  Staging staging(invocation.local_store().state_directory());
  try {
    read_source(invocation.line.arguments[0], staging);
  } catch (const std::runtime_error& error) {
    throw Error(Fault::invalid, std::string(error.what()) + "; nothing was imported");
  }
  Store& store = invocation.store();
  const std::vector<Key> keys = staging.queue(store);
  if (!invocation.line.has("no-wait")) send(store, invocation.timeout());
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
      run};
}

}  // namespace gitkv::tools
