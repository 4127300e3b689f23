#pragma once

#include <deque>
#include <fstream>
#include <optional>
#include <vector>

#include "tests/faults/disk/node.h"

namespace test_disk {

/// A tree in memory that knows what a power cut would leave of it. For one thread; main.cc describes the model.
class Disk {
 public:
  /// Starts with what `seed` holds, all of it durable.
  Disk(const Path& seed, Path control);

  Node& node(ino_t id) { return nodes_.at(id - 1); }
  Node& add(Node& parent, const std::string& name, mode_t mode);

  /// Counts and logs an operation that is about to change `path`. Returns the errno that it must fail with, or 0.
  int admit(const std::string& kind, const std::string& path, bool needs_space);
  /// An fsync.
  void flush(Node& node);
  /// Call it after each change, before the change is answered.
  void note_images();
  /// Writes out each image that a power cut could have left.
  void write_images();

 private:
  struct Cut {
    Image image;
    int operation = 0;   ///< The first after which the image could be left.
    std::string ledger;  ///< At the last moment at which it could.
  };

  void load(Node& directory, const Path& from);
  void note(std::vector<Cut>& cuts, Image image);

  Path control_;
  std::ofstream log_;
  std::deque<Node> nodes_;
  int operations_ = 0;
  std::map<std::string, int> counts_by_kind_;
  std::string failing_operation_;
  int failure_ = 0;
  bool ignores_flushes_ = false;
  bool records_ = false;
  /// Each volume as of its last fsync.
  std::map<std::string, Image> committed_;
  std::vector<Cut> lazy_cuts_;
  std::vector<Cut> eager_cuts_;
  std::optional<std::string> ledger_at_failure_;
  std::optional<Cut> cut_after_failure_;
};

}  // namespace test_disk
