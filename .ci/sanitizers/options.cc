// These are compiled in, so that they hold in a program that is started with an empty environment too.

#define GITKV_LOG "log_path='" GITKV_REPORTS "/report':log_exe_name=1"

extern "C" {

// The allocator must not ask the time, because libfaketime would then allocate.
const char* __asan_default_options() { return GITKV_LOG ":allocator_release_to_os_interval_ms=-1:handle_abort=1"; }
const char* __ubsan_default_options() { return GITKV_LOG ":print_stacktrace=1"; }
const char* __tsan_default_options() {
  return GITKV_LOG ":allocator_release_to_os_interval_ms=-1:second_deadlock_stack=1";
}
}
