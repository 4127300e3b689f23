#pragma once

#include "fs/volume.h"

// How what is done to a file reaches the store. All of these need the volume's lock.
//
// Bytes are written to the node. At a `close` they become a draft, which survives a crash but isn't published: FLUSH
// comes for every duplicated descriptor, so it doesn't mean that the value is whole. The last writer's RELEASE, or an
// `fsync`, queues them.

namespace gitkv::fs {

/// Makes a new file's node. `appending` says that it should add to a file that another machine creates meanwhile.
FileNode& begin_file(Volume& volume, const Key& key, uint32_t mode, bool appending);

/// Throws Fault::no_key now if saving the file would.
void require_write_access(Volume& volume, const FileNode& file);
/// Notes that the content has changed; `appended_at` is the old size if it was appended to.
void note_content_change(FileNode& file, std::optional<uint64_t> appended_at);
/// Applies a change of attributes. It is queued at once, unless the file has unsaved changes to go with.
void change_attributes(Volume& volume, FileNode& file, const Change& change);

/// Copies the expiry and encryption that the store has given the file.
void take_settings(FileNode& file, const Entry& stored);

void keep_draft(Volume& volume, FileNode& file);
void save(Volume& volume, FileNode& file);
/// For a file that has lost its name.
void discard_unsaved(Volume& volume, FileNode& file);

/// Gives a file that may just have been closed a moment to be queued, releasing the lock meanwhile. For a directory's
/// key, it waits for any such file.
void await_closing(Volume& volume, const Key& key, Lock& lock);

/// Loads the content if need be, releasing the lock meanwhile.
void load(Volume& volume, FileNode& file, Lock& lock, const Patience& patience);
/// Lets go of the content of a file that is closed and saved.
void rest_if_idle(Volume& volume, const std::shared_ptr<FileNode>& file);

}  // namespace gitkv::fs
