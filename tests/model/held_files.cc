#include <fcntl.h>
#include <unistd.h>

#include "tests/model/operations.h"
#include "tests/model/snapshot.h"

namespace model {
namespace {

using std::to_string;
using enum Occupant;

Operation hold_open(Choices choices, size_t slot) {
  static const std::vector<std::pair<std::string, int>> kWays{{"r", O_RDONLY},
                                                              {"r+", O_RDWR},
                                                              {"w", O_WRONLY | O_CREAT | O_TRUNC},
                                                              {"w+", O_RDWR | O_CREAT | O_TRUNC},
                                                              {"a", O_WRONLY | O_CREAT | O_APPEND},
                                                              {"a+", O_RDWR | O_CREAT | O_APPEND}};
  const auto& [way, flags] = choices.random.pick(kWays);
  const Name name = choose_name(choices, {file, vacancy});
  // Only files are held, and O_TRUNC makes sure that a directory fails to open.
  const int only_files = occupant_of(name.key) == directory ? O_TRUNC : 0;
  return action("open " + shown(name) + " for " + way + " as #" + to_string(slot),
                [=, flags = flags | only_files](Side& side) {
                  side.held[slot].emplace(side.path(name), flags);
                  if ((flags & O_TRUNC) != 0) side.note_write(name.key);
                });
}

struct stat status_of(const File& opened) {
  struct stat status {};
  checked(fstat(opened.descriptor(), &status), "fstat");
  return status;
}

}  // namespace

Operation held_file_operation(Choices choices) {
  Random& random = choices.random;
  const size_t slot = random.below(kHeldFiles);
  if (!choices.model.held[slot]) return hold_open(choices, slot);
  const std::string label = " #" + to_string(slot);
  const std::string bytes = random.bytes();
  const auto offset = static_cast<off_t>(random.size() - 1);
  const off_t size = choose_new_size(random, status_of(*choices.model.held[slot]).st_size);
  const mode_t mode = choose_mode(random, false);
  const auto writing = [slot](const std::string& description, auto write) {
    return action(description, [=](Side& side) {
      write(*side.held[slot]);
      side.note_write(*side.held[slot]);
    });
  };
  const std::array operations{
      writing("write" + label + ", " + describe_bytes(bytes), [=](const File& held) { held.write(bytes); }),
      writing("pwrite" + label + " at " + to_string(offset) + ", " + describe_bytes(bytes),
              [=](const File& held) { held.write_at(offset, bytes); }),
      writing("ftruncate" + label + " to " + to_string(size),
              [=](const File& held) { checked(ftruncate(held.descriptor(), size), "ftruncate"); }),
      action("fchmod" + label, [=](Side& side) { checked(fchmod(side.held[slot]->descriptor(), mode), "fchmod"); }),
      action("fsync" + label, [=](Side& side) { side.sync(*side.held[slot]); }),
      action("close" + label, [=](Side& side) { side.close_held(slot); }),
      Operation{"read" + label, [=](Side& side) { return describe_bytes(side.held[slot]->read_all()); }},
      Operation{"fstat" + label, [=](Side& side) { return describe_status(status_of(*side.held[slot])); }},
  };
  return random.pick(operations);
}

}  // namespace model
