#include "fs/open_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "fs/saving.h"

namespace gitkv::fs {
namespace {

/// As vim names them: `.k.swp`, then `.k.swo` and so on. It calls `fsync` on them as the user types.
bool is_swap_file(const Key& key) {
  const std::string path = key.string().value_or("");
  const std::string_view name = last_name(path);
  return name.starts_with('.') && name.size() >= 4 && name.substr(name.size() - 4).starts_with(".sw");
}

/// Whether the process has a descriptor for the inode; true if that can't be told.
bool has_open(pid_t process, NodeId inode) {
  const std::string line = fmt::format("\nino:\t{}\n", inode);
  std::error_code error;
  for (std::filesystem::directory_iterator item(fmt::format("/proc/{}/fdinfo", process), error), end;
       !error && item != end; item.increment(error)) {
    const File info(::open(item->path().c_str(), O_RDONLY | O_CLOEXEC));
    try {
      const std::string text = info.read_rest();
      if (contains(text, line) || !contains(text, "\nino:")) return true;
    } catch (const Error&) {
      // It was closed meanwhile.
    }
  }
  return bool(error);
}

}  // namespace

Opened OpenFiles::open(NodeId id, int flags, pid_t opener) {
  const bool writes = (flags & O_ACCMODE) != O_RDONLY;
  const bool truncates = (flags & O_TRUNC) != 0;
  if (id == kStatusNode) {
    if (writes) throw Error(Fault::not_permitted, "the status is read-only");
    Status status = volume_.store.status();
    status.process = getpid();
    const Lock lock(volume_.mutex);
    for (const std::shared_ptr<FileNode>& file : volume_.open_files) {
      if (file->writers > 0 || !file->unsaved) continue;
      status.last_error = file->record.key.display() + " can't be queued yet; is the disk that holds " +
                          status.state_directory + " full?";
    }
    handles_[++last_handle_].status = status_json(status);
    return {.handle = last_handle_, .uncached = true, .read_only = true};
  }

  const Lock lock(volume_.mutex);
  const std::shared_ptr<FileNode> file = volume_.nodes.file(id);
  if (writes || truncates) file->require_changeable();
  if (writes || truncates) require_write_access(volume_, *file);
  if (!truncates && !file->unsaved && (flags & O_ACCMODE) != O_WRONLY) volume_.store.require_readable(file->record);
  if (truncates) {
    file->content = Content::empty();
    note_content_change(*file, std::nullopt);
  }
  const bool changes = writes || truncates || (!file->stored && file->writers == 0);
  ++file->handles;
  if (changes) ++file->writers;
  volume_.open_files.insert(file);
  // Uncached, an append can't put its bytes in the page cache at an end that the kernel only thinks is the file's.
  // It also spares each write a request for security.capability. But only a cached write clears the setuid bit.
  const bool only_writes = (flags & O_ACCMODE) == O_WRONLY && (file->record.mode & (S_ISUID | S_ISGID)) == 0;
  // The kernel wouldn't ask for ciphertext that claims to be empty, and so it would go unchecked.
  const bool uncached = only_writes || (!writes && file->record.value.plain_size == 0U);
  handles_[++last_handle_] = {file, "", volume_.lock_names.open(file->record.key.uuid()), changes, uncached, opener};
  encrypt_working_copies(handles_[last_handle_]);
  return {last_handle_, uncached, !changes, !std::exchange(file->bypassed_pages, false)};
}

void OpenFiles::encrypt_working_copies(const OpenHandle& opened) {
  const auto is_new_plaintext = [](const FileNode& file) {
    return file.unsaved && !file.unsaved->change.encrypt && (!file.stored || file.size() == 0);
  };
  const auto directory_of = [](const FileNode& file) {
    return std::string(parent_path(file.record.key.string().value_or("")));
  };
  const auto match = [&](const OpenHandle& original, FileNode& copy) {
    if (!original.file->record.value.is_encrypted() || !is_new_plaintext(copy)) return;
    // The original may have been opened by its UUID, at the top.
    if (!directory_of(copy).empty() && directory_of(copy) != directory_of(*original.file)) return;
    copy.unsaved->change.encrypt = copy.record.encrypted = true;
  };
  const bool may_matter = is_new_plaintext(*opened.file) ? volume_.store.protection() != Store::Protection::none
                                                         : opened.file->record.encrypted;
  if (!may_matter) return;
  for (const auto& [id, other] : handles_) {
    if (!other.file || other.opener != opened.opener) continue;
    match(opened, *other.file);
    match(other, *opened.file);
  }
}

std::string OpenFiles::read(HandleId id, uint64_t offset, size_t size, const Patience& patience) {
  Lock lock(volume_.mutex);
  const OpenHandle& open = handle(id);
  if (open.file) load(volume_, *open.file, lock, patience);
  const std::string_view bytes = open.file ? open.file->content.bytes() : open.status;
  return std::string(bytes.substr(std::min<uint64_t>(offset, bytes.size()), size));
}

void OpenFiles::write(HandleId id, uint64_t offset, std::string_view data, bool appending, const Patience& patience) {
  Lock lock(volume_.mutex);
  FileNode& file = *handle(id).file;
  check_value_size((appending ? file.size() : offset) + data.size());
  load(volume_, file, lock, patience);
  const uint64_t end = file.size();
  // An append is sent without what was there before it.
  const uint64_t kept = !appending ? 0 : file.unsaved ? file.unsaved->appended_from.value_or(0) : end;
  volume_.store.require_sendable(std::max(end, (appending ? end : offset) + data.size()) - kept);
  file.content.write(appending ? end : offset, data);
  file.bypassed_pages |= handle(id).uncached;
  note_content_change(file, appending ? end : std::optional<uint64_t>());
}

void OpenFiles::flush(HandleId id, pid_t closer) {
  Lock lock(volume_.mutex);
  const OpenHandle& open = handle(id);
  if (!open.writes || !open.file->unsaved) return;
  if (!open.file->unsaved->written) {
    // For `cmd > file`, bash closes a duplicate descriptor before cmd writes, and every child closes one on exit. A
    // draft made then would empty the file if we crashed. `: > file` and `touch` differ in closing their last.
    lock.unlock();
    if (closer != open.opener || has_open(closer, open.file->id)) return;
    lock.lock();
  }
  keep_draft(volume_, *open.file);
}

void OpenFiles::sync(HandleId id) {
  Lock lock(volume_.mutex);
  const std::shared_ptr<FileNode> file = handle(id).file;
  const bool stays_draft = file && is_swap_file(file->record.key);
  if (file) stays_draft ? keep_draft(volume_, *file) : save(volume_, *file);
  lock.unlock();
  volume_.store.flush();
  if (stays_draft) volume_.store.flush_drafts();
}

void OpenFiles::release(HandleId id) {
  const Lock lock(volume_.mutex);
  const OpenHandle closed = std::move(handles_.extract(id).mapped());
  if (!closed.file) return;
  volume_.lock_names.close(closed.lock_name);
  --closed.file->handles;
  // If this fails, the draft stands, and the watcher tries again.
  if (closed.writes && --closed.file->writers == 0) save(volume_, *closed.file);
  rest_if_idle(volume_, closed.file);
}

void OpenFiles::require_closed_queued() {
  const Lock lock(volume_.mutex);
  for (const std::shared_ptr<FileNode>& file : volume_.open_files) {
    if (file->writers > 0 || !file->unsaved || !file->unsaved->is_draft_current) continue;
    try {
      save(volume_, *file);
    } catch (const Error& error) {
      throw Error(Fault::pending,
                  file->record.key.display() + " is kept here, and can't be queued yet: " + error.what());
    }
  }
}

void OpenFiles::release_all() {
  const Lock lock(volume_.mutex);
  for (const std::shared_ptr<FileNode>& file : volume_.open_files) save(volume_, *file);
}

uint64_t OpenFiles::lock_name(HandleId id) {
  const Lock lock(volume_.mutex);
  return handle(id).lock_name ? handle(id).lock_name->number : 0;
}

std::string OpenFiles::read_link(NodeId id, const Patience& patience) {
  Lock lock(volume_.mutex);
  const Record link = volume_.nodes.file(id)->record;
  lock.unlock();
  if (link.value.content_size() >= PATH_MAX) throw Error(Fault::name_too_long, "the link is too long");
  return *volume_.store.read(link, patience);
}

}  // namespace gitkv::fs
