// A filesystem in memory that fails on demand, and shows what a power cut would have left of it.
//
// usage: test-disk SEED CONTROL MOUNT_POINT
//
// It starts as a copy of SEED, each of whose directories is a volume that behaves like a journalling filesystem of its
// own: a file's bytes are durable only after that file's fsync, and changes of names become durable in order, at the
// latest with any fsync on the volume. As on Linux, the pages that an fsync failed to write still read back, but
// count as clean: a later fsync succeeds without them.
//
// It makes CONTROL/ready once mounted, and adds a line to CONTROL/operations for each change or fsync: its number, a
// name such as fsync-3 for the third of its kind, and a path. Once unmounted, it writes what a power cut would then
// leave to CONTROL/cuts/last/disk, and exits. Other files in CONTROL:
//
//   fail          "NAME EIO" or "NAME ENOSPC": that operation fails. cuts/next is then what a cut would leave just
//                 after the ledger next changes, unless that is cuts/last. Read at the start
//   ignore-fsync  fsync succeeds and does nothing. Read at the start
//   full-VOLUME   while it exists, no file there grows and no directory is made
//   record        cuts/ also gets what a cut after each operation would leave, wherever that differs from the one
//                 before: N-lazy has the names as of the last fsync, and N-eager all the names up to operation N
//   ledger        is copied beside each image, as it stood at the last moment when a cut would have left that image

#include "tests/faults/disk/disk.h"
#include "tests/faults/disk/fuse_operations.h"

int main(int count, char** arguments) {
  using namespace test_disk;
  if (count != 4) return 2;
  const Path control = arguments[2];
  Disk disk(arguments[1], control);

  fuse_args options{};
  for (const char* option : {"test-disk", "-osubtype=test-disk"}) fuse_opt_add_arg(&options, option);
  const std::unique_ptr<fuse_session, decltype(&fuse_session_destroy)> session(
      fuse_session_new(&options, &fuse_operations(), sizeof(fuse_lowlevel_ops), &disk), fuse_session_destroy);
  fuse_opt_free_args(&options);
  if (!session || fuse_session_mount(session.get(), arguments[3]) != 0) return 1;
  write_file(control / "ready", "");
  const int result = fuse_session_loop(session.get());
  fuse_session_unmount(session.get());
  disk.write_images();
  return result == 0 ? 0 : 1;
}
