#include "fs/watcher.h"

#include "fs/saving.h"

namespace gitkv::fs {

Watcher::Watcher(Volume& volume, std::function<void(NodeId)> invalidate)
    : volume_(volume), invalidate_(std::move(invalidate)), thread_([this] { run(); }) {}

void Watcher::run() {
  for (; !stop_.is_raised(); stop_.rest(std::chrono::milliseconds(100))) {
    Lock lock(volume_.mutex);
    const std::vector<std::shared_ptr<FileNode>> files(volume_.open_files.begin(), volume_.open_files.end());
    lock.unlock();
    for (const std::shared_ptr<FileNode>& file : files) {
      try {
        refresh(file, stop_.patience());
      } catch (const std::exception&) {
        // A full disk, or a value out of reach: the next round tries again.
      }
    }
  }
}

void Watcher::refresh(const std::shared_ptr<FileNode>& file, const Patience& patience) {
  Lock lock(volume_.mutex);
  if (file->writers == 0) save(volume_, *file);
  rest_if_idle(volume_, file);
  if (file->handles == 0 || file->unsaved || file->link == FileNode::Link::unlinked ||
      file->link == FileNode::Link::past)
    return;

  const Time changed_before = file->ctime;
  const Uuid uuid = file->record.key.uuid();
  const std::optional<Record> record = volume_.store.find(uuid);
  volume_.nodes.reconcile(uuid, record);
  if (file->link == FileNode::Link::superseded && record) follow_appends(*file, *record, lock, patience);
  const bool changed = file->ctime != changed_before;
  lock.unlock();
  if (changed) invalidate_(file->id);
}

void Watcher::follow_appends(FileNode& file, const Record& record, Lock& lock, const Patience& patience) {
  const auto may_follow = [&] {
    return file.handles > 0 && file.writers == 0 && !file.unsaved && file.link == FileNode::Link::superseded;
  };
  // What was queued here has no revision yet to compare with.
  const bool only_appended = record.grown_since && (file.record.queued || *record.grown_since <= file.record.revision);
  if (!only_appended || record.value == file.record.value || !may_follow()) return;

  const Record seen = file.record;
  Bytes older = file.followed;
  lock.unlock();
  if (!older) older = volume_.store.read(seen, patience);
  const Bytes newer = volume_.store.read(record, patience);
  const std::optional<std::string> added = added_lines(*older, *newer);
  lock.lock();
  if (!may_follow() || file.record.value != seen.value) return;
  if (!file.content.is_loaded()) file.content = Content(older);
  file.followed = older;
  if (!added) return;
  file.content.write(file.size(), *added);
  file.record = record;
  file.followed = newer;
  file.ctime = wall_time();
}

}  // namespace gitkv::fs
