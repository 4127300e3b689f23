#include "mount-tools/command.h"

#include <algorithm>

namespace gitkv::tools {
namespace {

bool is_subcommand(const Command* command) {
  return std::ranges::any_of(all_commands(), [&](const Command& each) { return &each == command; });
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands{
      // clang-format off
      mount_command(),
      unmount_command(),
      init_command(),
      get_command(),
      put_command(),
      rm_command(),
      mv_command(),
      ls_command(),
      stat_command(),
      set_command(),
      uuid_command(),
      incr_command(),
      toggle_command(),
      txn_command(),
      import_command(),
      export_command(),
      log_command(),
      watch_command(),
      react_command(),
      sync_command(),
      status_command(),
      conflicts_command(),
      config_command(),
      passwd_command(),
      purge_command(),
      gc_command(), repair_command(),
      copy_command(),
      rotate_command(),
      serve_command(),
      publisher_command(),
      workflows_command(),
      // clang-format on
  };
  return commands;
}

const Command& overview() {
  static const Command command{
      "gitkv",
      "[-s STORE|DIR] COMMAND [ARGUMENTS]",
      "A key-value store in a Git repository, as a filesystem and a command",
      R"(STORE is a path, an http(s) or ssh URL, or gh:OWNER/REPO. KEY is a string key or a known UUID.
Exit codes: 0 done, 1 no such key or a condition failed, 2 usage, 3 another error, 4 still queued.

  GITKV_STORE          the store to use
  GITKV_TOKEN          the token for an http(s) store; else git's credential helpers are asked
  GITKV_PASSWORD_FILE  the file that holds the store's password; or GITKV_PASSWORD, the password itself
  GITKV_STATE_DIR      where the index, the cache and unsent writes are kept (~/.local/state/gitkv)
)",
      {},
      {"gitkv mount ~/kv && echo hi > ~/kv/greeting", "gitkv get greeting",
       "gitkv -s git@example.org:team/config.git put flags/beta true", "gitkv put --help"},
      nullptr};
  return command;
}

std::string typed_name(const Command* command) {
  if (command == nullptr) command = &overview();
  return (is_subcommand(command) ? "gitkv " : "") + std::string(command->name);
}

std::string synopsis(const Command* command) {
  const std::string_view arguments = command != nullptr ? command->arguments : overview().arguments;
  return typed_name(command).append(arguments.empty() ? "" : " ").append(arguments);
}

std::vector<Option> general_options(const Command* command) {
  std::vector<Option> options{{"timeout", "TIME", "how long to wait for the repository (30s)"},
                              {"help", nullptr, "show this help", 'h'},
                              {"version", nullptr, "show the version"}};
  if (command == nullptr || is_subcommand(command)) {
    options.insert(options.begin(),
                   {{"store", "STORE|DIR",
                     "the store, or a mount of it; else $GITKV_STORE, the mount you are in, the default store", 's'},
                    {"json", nullptr, "print JSON"}});
  }
  return options;
}

std::vector<Option> all_options(const Command* command) {
  std::vector<Option> options = general_options(command);
  if (command != nullptr) options.insert(options.end(), command->options.begin(), command->options.end());
  return options;
}

}  // namespace gitkv::tools
