#pragma once

#include <string_view>

#include "fs/session.h"
#include "mount-tools/command_line.h"

namespace gitkv::tools {

constexpr Option kMountOptionsOption{"options", "OPT,...", "mount options", 'o'};
constexpr std::string_view kMountOptionsHelp = R"(Mount options:
  ro                 read only
  names=uuid|keys    what `ls DIR` lists (uuid)
  max_age=TIME       how soon others' changes show (1s; 10s on github.com)
  cache_size=SIZE    the limit on cached values (1G)
  prefetch=SIZE      keep a store up to this size whole, for use offline (64M; 0 for none)
  password_file=PATH the store's password; else $GITKV_PASSWORD, $GITKV_PASSWORD_FILE, or a prompt
  publish=STRATEGY   direct, workflow, redis or webhook (as `gitkv config publish` says)
  read=hedged|race   ask the next source when one is late, or all at once (hedged)
  allow_other        let other users in, as far as the files' modes do
)";

/// What `-o` sets.
struct MountOptions {
  /// Throws a UsageError for an option that it doesn't know. `password` is for want of password_file=.
  static MountOptions from(const CommandLine& line, const PasswordSource& password);
  /// Adds a comma-separated list.
  void add(std::string_view list);

  Store::Options store;
  fs::MountSettings mount;
};

}  // namespace gitkv::tools
