#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gitkv::tools {

class Invocation;

enum ExitCode : int {
  kDone = 0,
  kNoSuchKeyOrConditionFailed = 1,
  kUsage = 2,
  kFailed = 3,
  kQueued = 4,
};

struct Option {
  const char* name;
  /// What its value is called; null if it takes none.
  const char* value = nullptr;
  const char* help = "";
  char letter = 0;
};

/// A subcommand or a program: all that parsing it, its --help, its man page and its completion need.
struct Command {
  std::string_view name;
  /// As in the usage line. Those in brackets may be left out, and one with dots may be repeated.
  std::string_view arguments;
  std::string_view summary;
  /// An indented line is kept as it is, and its first word is a setting that completion offers.
  std::string_view details;
  std::vector<Option> options;
  std::vector<std::string_view> examples;
  /// Returns on success. What it throws decides the exit code.
  void (*run)(Invocation&);
};

/// In the order that --help lists them.
const std::vector<Command>& all_commands();
/// Describes `gitkv` itself.
const Command& overview();

// In these, null stands for `gitkv` with no command.

/// `gitkv put`, or `mount.gitkv`.
std::string typed_name(const Command* command);
/// That, and its arguments.
std::string synopsis(const Command* command);
/// Those that it takes besides its own.
std::vector<Option> general_options(const Command* command);
std::vector<Option> all_options(const Command* command);

// Options that several commands share.
constexpr Option kJsonKeyOption{"json-key", nullptr, "read KEY as JSON"};
constexpr Option kNoWaitOption{"no-wait", nullptr, "only queue the write; a mount or the next command sends it"};

Command conflicts_command();
Command config_command();
Command copy_command();
Command export_command();
Command gc_command();
Command get_command();
Command import_command();
Command incr_command();
Command init_command();
Command log_command();
Command ls_command();
Command mount_command();
Command mv_command();
Command passwd_command();
Command publisher_command();
Command purge_command();
Command put_command();
Command react_command();
Command repair_command();
Command rm_command();
Command rotate_command();
Command serve_command();
Command set_command();
Command stat_command();
Command status_command();
Command sync_command();
Command toggle_command();
Command txn_command();
Command unmount_command();
Command uuid_command();
Command watch_command();
Command workflows_command();

}  // namespace gitkv::tools
