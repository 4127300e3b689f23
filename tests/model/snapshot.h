#pragma once

#include <sys/stat.h>

#include <map>

#include "tests/model/posix.h"

// What is compared. Everything is put as text, so that a difference explains itself.

namespace model {

/// The tests set only times before this. Any later mtime came from a clock, and so differs between the two sides.
constexpr time_t kChosenTimesEnd = 1'500'000'000;

/// The size and a hash.
std::string describe_bytes(std::string_view bytes);
/// Leaves out what the design doesn't keep: atime, ctime, and a directory's size, mtime and link count.
std::string describe_status(const struct stat& status);
/// The `user.*` xattrs and their values, but for the one that says whether it is encrypted.
std::string describe_xattrs(const Path& path);

/// A description of each path in a tree.
using Snapshot = std::map<std::string, std::string>;

Snapshot take_snapshot(const Path& root);
/// Lines for the paths that differ; empty if none does.
std::string differences(const Snapshot& expected, const Snapshot& actual);
/// Throws unless the tree at `root` is as expected.
void require_tree(const Snapshot& expected, const Path& root);

}  // namespace model
