#include "fs/saving.h"

#include <algorithm>

#include "engine/record/expiry.h"

namespace gitkv::fs {
namespace {

Edit unsaved_edit(const FileNode& file) {
  const Unsaved& unsaved = *file.unsaved;
  const std::string_view bytes = file.content.bytes();
  Edit edit{unsaved.change, Edit::Content{Value::of(bytes), bytes}};
  edit.change.key = file.record.key;
  edit.change.kind = Kind::file;
  edit.change.mtime = file.record.mtime;
  if (unsaved.appended_from) {
    edit.change.append = bytes.substr(*unsaved.appended_from);
  } else {
    edit.change.value = edit.content->value;
  }
  return edit;
}

}  // namespace

FileNode& begin_file(Volume& volume, const Key& key, uint32_t mode, bool appending) {
  Change creation(key, appending ? Change::Action::update : Change::Action::replace);
  creation.base = Base();
  creation.mode = mode;
  if (const std::optional<Entry> departed = volume.departures.take(key.uuid())) {
    keep_expiry_of(*departed, creation, wall_time());
    creation.encrypt = departed->encrypted;
  }
  Entry entry(key);
  entry.encrypted = volume.store.check_write(key, creation.encrypt);
  if (entry.encrypted) creation.encrypt = true;  // Whatever it is renamed to.
  entry.kind = Kind::file;
  entry.mode = mode;
  entry.mtime = wall_time();

  FileNode& file = volume.nodes.add_file({std::move(entry), true});
  file.stored = false;
  file.content = Content::empty();
  file.unsaved = std::make_unique<Unsaved>(std::move(creation));
  if (appending) file.unsaved->appended_from = 0;
  return file;
}

void require_write_access(Volume& volume, const FileNode& file) {
  if (!file.unsaved && file.link != FileNode::Link::unlinked) volume.store.check_write(file.record.key);
}

void note_content_change(FileNode& file, std::optional<uint64_t> appended_at) {
  file.record.mtime = file.ctime = wall_time();
  if (file.link == FileNode::Link::unlinked) return;
  if (!file.unsaved) {
    file.unsaved = std::make_unique<Unsaved>(Change(file.record.key));
    file.unsaved->change.base = Base::of(file.record);
    if (file.record.encrypted) file.unsaved->change.encrypt = true;  // Even if it is removed meanwhile.
    file.unsaved->appended_from = appended_at;
  }
  if (!appended_at) file.unsaved->appended_from.reset();
  file.unsaved->written |= file.size() > 0;
  file.unsaved->is_draft_current = false;
}

void change_attributes(Volume& volume, FileNode& file, const Change& change) {
  file.require_changeable();
  Entry after = changed(file.record, change, wall_time());
  check_xattr_size(after.xattrs);
  if (change.encrypt) after.encrypted = volume.store.check_write(file.record.key, change.encrypt);
  if (!file.unsaved && file.link != FileNode::Link::unlinked) {
    // The same content under other stored bytes is no new version to those who have it open.
    const bool converts =
        change.encrypt && Base::of(volume.store.find(file.record.key.uuid())).blob == file.record.value.blob;
    volume.store.write({{change, std::nullopt}});
    if (converts) after = volume.store.find(file.record.key.uuid()).value();
  }
  static_cast<Entry&>(file.record) = after;
  file.ctime = wall_time();
  if (!file.unsaved) return;

  const std::optional<Base> base = file.unsaved->change.base;
  file.unsaved->change = merge(std::move(file.unsaved->change), change);
  file.unsaved->change.base = base;
  // It may have been closed, with only the kernel's word of that still to come.
  if (std::exchange(file.unsaved->is_draft_current, false)) keep_draft(volume, file);
}

void take_settings(FileNode& file, const Entry& stored) {
  file.record.expires = stored.expires;
  file.record.ttl = stored.ttl;
  file.record.encrypted = stored.encrypted;
  file.record.off = stored.off;
}

void keep_draft(Volume& volume, FileNode& file) {
  if (!file.unsaved || file.unsaved->is_draft_current) return;
  file.unsaved->draft = volume.store.keep_draft(file.unsaved->draft, unsaved_edit(file));
  file.unsaved->is_draft_current = true;
}

void save(Volume& volume, FileNode& file) {
  if (!file.unsaved) return;
  keep_draft(volume, file);
  const Entry queued = volume.store.release_draft(file.unsaved->draft);
  take_settings(file, queued);
  file.record.value = queued.value;
  file.record.queued = true;
  file.stored = true;
  file.unsaved.reset();
}

void discard_unsaved(Volume& volume, FileNode& file) {
  if (file.unsaved) volume.store.discard_draft(file.unsaved->draft);
  file.unsaved.reset();
}

void await_closing(Volume& volume, const Key& key, Lock& lock) {
  const bool any = key.space() == Key::Space::directory;
  const auto is_closing = [any, uuid = key.uuid()](const std::shared_ptr<FileNode>& file) {
    return file->unsaved && file->unsaved->is_draft_current && (any || file->record.key.uuid() == uuid);
  };
  Patience(kReleaseDelayMax).await([&] { return std::ranges::none_of(volume.open_files, is_closing); }, &lock);
}

void load(Volume& volume, FileNode& file, Lock& lock, const Patience& patience) {
  while (!file.content.is_loaded()) {
    if (file.loading) {
      if (!patience.await([&] { return !file.loading; }, &lock)) patience.check();
      continue;
    }
    const Record version = file.record;
    const bool is_of_present = file.link == FileNode::Link::current && version.is_record();
    file.loading = true;
    lock.unlock();
    Bytes bytes;
    std::exception_ptr failure;
    try {
      bytes = is_of_present ? volume.read_ahead.read(version, patience) : volume.store.read(version, patience);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    file.loading = false;
    if (failure) std::rethrow_exception(failure);
    if (!file.content.is_loaded() && file.record.value == version.value) file.content = Content(bytes);
  }
}

void rest_if_idle(Volume& volume, const std::shared_ptr<FileNode>& file) {
  if (file->handles > 0 || file->unsaved) return;
  file->content = {};
  file->followed.reset();
  volume.open_files.erase(file);
}

}  // namespace gitkv::fs
