#include "tests/model/operations.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/model/snapshot.h"

namespace model {
namespace {

using std::to_string;
using enum Occupant;

constexpr std::array kXattrNames{"user.x", "user.y"};

Operation write_whole(Choices choices, const std::string& verb, int flags, Occupants wanted) {
  const Name name = choose_name(choices, wanted);
  const std::string bytes = choices.random.one_in(10) ? "" : choices.random.bytes();
  const mode_t mode = choose_mode(choices.random, false);
  return action(verb + " " + shown(name) + ", " + describe_bytes(bytes), [=](Side& side) {
    write_file(side.path(name), flags, bytes, mode);
    if (flags == O_TRUNC || !bytes.empty()) side.note_write(name.key);
  });
}

Operation create(Choices choices) { return write_whole(choices, "create", O_EXCL, {vacancy}); }
Operation overwrite(Choices choices) { return write_whole(choices, "overwrite", O_TRUNC, {file, vacancy}); }
Operation append(Choices choices) { return write_whole(choices, "append", O_APPEND, {file, vacancy}); }

Operation write_inside(Choices choices) {
  const Name name = choose_name(choices, {file});
  const std::string bytes = choices.random.bytes();
  const auto offset = static_cast<off_t>(choices.random.size() - 1);
  // Only a descriptor that can also read goes through the page cache.
  const int flags = choices.random.one_in(2) ? O_RDWR : O_WRONLY;
  return action("pwrite " + shown(name) + " at " + to_string(offset) + ", " + describe_bytes(bytes), [=](Side& side) {
    File opened(side.path(name), flags);
    opened.write_at(offset, bytes);
    opened.close();
    side.note_write(name.key);
  });
}

Operation truncate_by_name(Choices choices) {
  const Name name = choose_name(choices, {file});
  const auto old_size = static_cast<off_t>(occupant_of(name.key) == file ? file_size(kModelRoot / name.key) : 0);
  const off_t size = choose_new_size(choices.random, old_size);
  return action("truncate " + shown(name) + " to " + to_string(size), [=](Side& side) {
    checked(truncate(side.path(name).c_str(), size), "truncate");
    side.note_write(name.key);
  });
}

Operation rename_between(Choices choices, const Name& from, const Name& to) {
  std::vector<Name> saved_first;
  for (const Name& name : {from, to}) {
    if (occupant_of(name.key) == file && choices.model.expiries->is_unclear(from.key, to.key))
      saved_first.push_back(name);
  }
  return action((saved_first.empty() ? "rename " : "fsync and rename ") + shown(from) + " to " + shown(to),
                [=](Side& side) {
                  for (const Name& name : saved_first) side.sync(File(side.path(name), O_RDONLY));
                  checked(rename(side.path(from).c_str(), side.path(to).c_str()), "rename");
                });
}

bool is_inside(const Path& key, const Path& ancestor) { return key.native().starts_with(ancestor.native() + "/"); }

Operation rename_any(Choices choices, const Path& from, const Path& to) {
  Speller& speller = choices.speller;
  // A move onto an ancestor, or onto something inside, is wrong in two ways. Which of them is reported depends on
  // whether the kernel can see the ancestry, which it can only within one view.
  if (is_inside(from, to) || (is_inside(to, from) && occupant_of(to) != vacancy))
    return rename_between(choices, speller.name_in(View::keys, from), speller.name_in(View::keys, to));
  const Name source = speller.any_name(from, choices.random);
  const bool needs_path = occupant_of(from) == directory;
  return rename_between(choices, source,
                        needs_path ? speller.path_name(to, choices.random) : speller.any_name(to, choices.random));
}

Operation rename_file(Choices choices) {
  const Path from = choose_key(choices, {file, symbolic_link});
  return rename_any(choices, from, choose_key(choices, {file, symbolic_link, vacancy}));
}

Operation rename_directory(Choices choices) {
  const Path from = choose_key(choices, {directory});
  return rename_any(choices, from, choose_key(choices, {directory, vacancy}));
}

Operation remove_file(Choices choices) {
  const Name name = choose_name(choices, {file, symbolic_link});
  return action("unlink " + shown(name), [=](Side& side) { checked(unlink(side.path(name).c_str()), "unlink"); });
}

Operation make_directory(Choices choices) {
  const Name name = choose_path(choices, {vacancy});
  const mode_t mode = choose_mode(choices.random, true);
  return action("mkdir " + shown(name), [=](Side& side) { checked(mkdir(side.path(name).c_str(), mode), "mkdir"); });
}

Operation remove_directory(Choices choices) {
  const Name name = choose_path(choices, {directory});
  return action("rmdir " + shown(name), [=](Side& side) { checked(rmdir(side.path(name).c_str()), "rmdir"); });
}

/// It also keeps the tree small.
Operation remove_tree(Choices choices) {
  const Name name = choose_path(choices, {directory});
  return {"rm -r " + shown(name), [=](Side& side) { return to_string(remove_all(side.path(name))); }};
}

/// Every link dangles, so that following one fails alike in every view.
Operation make_symlink(Choices choices) {
  const Name name = choose_name(choices, {vacancy});
  const std::string destination = "nowhere/" + to_string(choices.random.below(1000));
  return action("symlink " + shown(name), [=](Side& side) { create_symlink(Path(destination), side.path(name)); });
}

Operation change_mode(Choices choices) {
  const Name name = choose_name(choices, {file, directory});
  const mode_t mode = choose_mode(choices.random, occupant_of(name.key) == directory);
  return action("chmod " + shown(name), [=](Side& side) { checked(chmod(side.path(name).c_str(), mode), "chmod"); });
}

Operation set_mtime(Choices choices) {
  const Name name = choose_name(choices, {file, symbolic_link, directory});
  const timespec mtime{static_cast<time_t>(choices.random.below(kChosenTimesEnd)),
                       static_cast<long>(choices.random.below(1'000'000'000))};
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, mtime}};
  return action("utimens " + shown(name) + " to " + to_string(mtime.tv_sec), [=](Side& side) {
    checked(utimensat(AT_FDCWD, side.path(name).c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "utimensat");
  });
}

Operation set_xattr(Choices choices) {
  const Name name = choose_name(choices, {file, directory});
  const char* xattr = choices.random.pick(kXattrNames);
  const std::string value = choices.random.bytes().substr(1, 100);
  const int flags = choices.random.pick(std::array<int, 4>{0, 0, XATTR_CREATE, XATTR_REPLACE});
  return action("setxattr " + shown(name) + " " + xattr + ", flags " + to_string(flags), [=](Side& side) {
    checked(lsetxattr(side.path(name).c_str(), xattr, value.data(), value.size(), flags), "setxattr");
  });
}

Operation remove_xattr(Choices choices) {
  const Name name = choose_name(choices, {file, directory});
  const char* xattr = choices.random.pick(kXattrNames);
  return action("removexattr " + shown(name) + " " + xattr,
                [=](Side& side) { checked(lremovexattr(side.path(name).c_str(), xattr), "removexattr"); });
}

Operation read_whole(Choices choices) {
  const Name name = choose_name(choices, {file});
  return {"read " + shown(name), [=](Side& side) { return describe_bytes(read_file(side.path(name))); }};
}

Operation read_link(Choices choices) {
  const Name name = choose_name(choices, {symbolic_link});
  return {"readlink " + shown(name), [=](Side& side) { return read_symlink(side.path(name)).string(); }};
}

Operation examine(Choices choices) {
  const Name name = choose_name(choices, {file, symbolic_link, directory, vacancy});
  return {"stat " + shown(name), [=](Side& side) {
            struct stat status {};
            checked(lstat(side.path(name).c_str(), &status), "lstat");
            return describe_status(status) + describe_xattrs(side.path(name));
          }};
}

Operation list(Choices choices) {
  const bool lists_root = choices.scope == kComponents && choices.random.one_in(4);
  const Name name = lists_root ? choices.speller.name_in(View::keys, "") : choose_path(choices, {directory});
  return {"list " + shown(name), [=](Side& side) {
            std::string text;
            for (const auto& [child, type] : list_directory(side.path(name)))
              text += child + ":" + to_string(type) + " ";
            return text;
          }};
}

/// The top of a mount lists one UUID for each record.
Operation list_uuids(Choices choices) {
  if (choices.scope != kComponents) return list(choices);
  std::set<std::string> uuids;
  for (const Path& key : model_records()) uuids.insert(choices.speller.name_in(View::uuid, key).spelling);
  return {"list the top", [=](Side& side) {
            std::string text;
            if (side.is_model()) {
              for (const std::string& uuid : uuids) text += uuid + " ";
            } else {
              for (const DirectoryEntry& entry : list_directory(side.root)) text += entry.name + " ";
            }
            return text;
          }};
}

struct Kind {
  uint64_t weight;
  Operation (*choose)(Choices);
};

/// A new feature gets a row here, and a place in snapshot.h if it changes what a tree holds.
constexpr Kind kKinds[] = {
    {5, create},
    {8, overwrite},
    {7, append},
    {5, write_inside},
    {4, truncate_by_name},
    {7, rename_file},
    {4, rename_directory},
    {7, remove_file},
    {6, make_directory},
    {2, remove_directory},
    {1, remove_tree},
    {2, make_symlink},
    {3, change_mode},
    {3, set_mtime},
    {4, set_xattr},
    {2, remove_xattr},
    {8, read_whole},
    {1, read_link},
    {8, examine},
    {4, list},
    {1, list_uuids},
    {20, held_file_operation},
    {12, expiry_operation},
};

}  // namespace

Operation random_operation(Choices choices) {
  uint64_t total = 0;
  for (const Kind& kind : kKinds) total += kind.weight;
  const Kind* kind = kKinds;
  for (uint64_t ticket = choices.random.below(total); ticket >= kind->weight; ++kind) ticket -= kind->weight;
  return kind->choose(choices);
}

}  // namespace model
