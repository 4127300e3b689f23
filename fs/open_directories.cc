#include "fs/open_directories.h"

#include "fs/names.h"
#include "fs/past.h"

namespace gitkv::fs {
namespace {

constexpr size_t kPageItems = 256;
constexpr size_t kDotEntries = 2;

}  // namespace

HandleId OpenDirectories::open(NodeId id, const Patience& patience) {
  Lock lock(volume_.mutex);
  const DirectoryNode& directory = volume_.nodes.directory(id);
  Listing listing{.directory = id};
  if (directory.is_past() && id != kAtNode) {
    lock.unlock();
    if (directory.moment) {
      volume_.store.at(*directory.moment, patience);
    } else {
      listing.versions = history_children(volume_.store.history(patience), directory);
    }
    lock.lock();
  }
  listings_[++last_handle_] = std::move(listing);
  return last_handle_;
}

void OpenDirectories::release(HandleId id) {
  const Lock lock(volume_.mutex);
  listings_.erase(id);
}

void OpenDirectories::read(HandleId id, uint64_t offset, Reply& reply) {
  const Lock lock(volume_.mutex);
  Listing& listing = listings_.at(id);
  DirectoryNode& directory = volume_.nodes.directory(listing.directory);
  if (offset == 0 || listing.items.empty()) restart(listing, directory);
  drop_stale_page(listing);
  listing.reply_items = 0;
  for (size_t index = offset;; ++index) {
    while (index >= listing.items.size()) {
      if (directory.removed || !extend(listing, directory)) return;
    }
    const std::string& name = listing.items[index].name;
    if (!reply.has_room_for(name)) return void(listing.reply_items = index - offset);
    if (index < kDotEntries) {
      reply.add(name, volume_.describe(directory), index + 1);
    } else if (Node* node = node_for(listing, index, directory)) {
      reply.add(name, volume_.announce(*node, directory.is_past() ? View::history : view_of(directory)), index + 1);
    }
    while (!listing.page.empty() && listing.items.size() - listing.page.size() <= index) listing.page.pop_front();
  }
}

void OpenDirectories::read_ahead(HandleId id) {
  const Lock lock(volume_.mutex);
  volume_.nodes.put_to_sleep();
  const auto found = listings_.find(id);
  if (found == listings_.end() || found->second.reply_items == 0) return;
  Listing& listing = found->second;
  try {
    const DirectoryNode& directory = volume_.nodes.directory(listing.directory);
    // While the store is changing, what is read ahead would only have to be read again.
    if (drop_stale_page(listing) || directory.is_past()) return;
    while (listing.page.size() <= listing.reply_items && extend(listing, directory)) {
    }
  } catch (const std::exception&) {
    // The next read meets it too, and can report it.
  }
}

bool OpenDirectories::drop_stale_page(Listing& listing) {
  const uint64_t version = volume_.store.version();
  if (std::exchange(listing.page_version, version) == version) return false;
  listing.page.clear();
  return true;
}

void OpenDirectories::restart(Listing& listing, const DirectoryNode& directory) {
  listing = {.directory = listing.directory, .items = {{".", {}}, {"..", {}}}, .versions = std::move(listing.versions)};
  for (const Child& child : listing.versions) listing.items.push_back({child.name, std::nullopt});
  if (directory.is_past()) return;
  for (const std::shared_ptr<FileNode>& file : volume_.open_files) {
    if (file->stored || file->link != FileNode::Link::current) continue;
    const Key& key = file->record.key;
    if (std::optional<std::string> name = name_in(directory, key)) {
      listing.items.push_back({std::move(*name), key.uuid()});
      listing.listed_early.insert(key.uuid());
    }
  }
}

bool OpenDirectories::extend(Listing& listing, const DirectoryNode& directory) {
  if (directory.view == View::history) return false;
  const Catalog catalog = volume_.catalog_of(directory);
  std::vector<Child> children;
  std::string cursor = listing.cursor;  // It moves only if the whole page is read.
  const auto take = [&](std::vector<Record> records, const auto& name_of) {
    for (Record& record : records) children.push_back({name_of(record.key), std::move(record)});
  };
  if (view_of(directory) == View::uuid) {
    take(catalog.next_records(cursor, kPageItems), [](const Key& key) { return key.uuid().text(); });
  } else if (directory.view != View::json) {
    children = catalog.next_children(directory.path, cursor, kPageItems);
  } else if (std::exchange(cursor, "done").empty()) {
    take(catalog.pathless(), json_name);
  }

  listing.cursor = std::move(cursor);
  if (!directory.is_past()) volume_.read_ahead.note_listed(children.size());
  for (Child& child : children) {
    const std::optional<Uuid> uuid = child.record ? child.record->key.uuid() : std::optional<Uuid>();
    const bool is_unreachable = child.name.size() > kNameBytesMax || (directory.is_top() && reserved_node(child.name));
    if (is_unreachable || (uuid && listing.listed_early.contains(*uuid))) continue;
    listing.items.push_back({std::move(child.name), uuid});
    listing.page.push_back(std::move(child.record));
  }
  return !children.empty();
}

View OpenDirectories::view_of(const DirectoryNode& directory) const {
  return directory.is_top() && volume_.names == Names::uuid ? View::uuid : directory.view;
}

std::optional<std::string> OpenDirectories::name_in(const DirectoryNode& directory, const Key& key) const {
  if (view_of(directory) == View::uuid) return key.uuid().text();
  const std::string path = key.string().value_or("");
  if (directory.view == View::json) return is_path(path) ? std::optional<std::string>() : json_name(key);
  if (!is_path(path) || parent_path(path) != directory.path) return std::nullopt;
  return std::string(last_name(path));
}

Node* OpenDirectories::node_for(Listing& listing, size_t index, const DirectoryNode& directory) {
  const Item& item = listing.items[index];
  if (directory.view == View::history) return &past_node(volume_, directory, listing.versions.at(index - kDotEntries));
  if (directory.moment) {
    std::optional<Record> record = item.uuid ? volume_.catalog_of(directory).find(*item.uuid) : std::nullopt;
    return item.uuid && !record ? nullptr : &past_node(volume_, directory, {item.name, std::move(record)});
  }
  const size_t page_start = listing.items.size() - listing.page.size();
  if (item.uuid) {
    std::optional<Record> record =
        index >= page_start ? std::exchange(listing.page[index - page_start], {}) : std::nullopt;
    return record ? &volume_.file_for(std::move(*record)) : volume_.find_file(*item.uuid);
  }
  const std::string path = join_path(directory.path, item.name);
  return index >= page_start || volume_.store.present().is_directory(path)
             ? &volume_.nodes.directory_at(directory.view, path)
             : nullptr;
}

}  // namespace gitkv::fs
