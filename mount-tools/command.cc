#include "mount-tools/command.h"

namespace gitkv::tools {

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
      watch_command(), react_command(),
      sync_command(),
      status_command(),
      conflicts_command(),
      config_command(),
      passwd_command(),
      purge_command(),
      gc_command(),
      copy_command(),
      rotate_command(),
      serve_command(),
      publisher_command(),
      workflows_command(),
      // clang-format on
  };
  return commands;
}

}  // namespace gitkv::tools
