#include "tests/faults/disk/disk.h"

#include <algorithm>
#include <cerrno>

namespace test_disk {
namespace {

namespace files = std::filesystem;

std::string volume_of(const std::string& path) { return path.substr(0, path.find('/')); }

}  // namespace

Disk::Disk(const Path& seed, Path control)
    : control_(std::move(control)),
      log_(control_ / "operations"),
      ignores_flushes_(exists(control_ / "ignore-fsync")),
      records_(exists(control_ / "record")) {
  std::string error;
  std::ifstream(control_ / "fail") >> failing_operation_ >> error;
  failure_ = error == "ENOSPC" ? ENOSPC : EIO;

  Node& root = nodes_.emplace_back(Node{.id = 1, .mode = S_IFDIR | 0755});
  load(root, seed);
  for (const auto& [name, volume] : root.children) volume->add_to(committed_[name], name);
  note_images();
}

void Disk::load(Node& directory, const Path& from) {
  for (const files::directory_entry& item : files::directory_iterator(from)) {
    const auto permissions = static_cast<mode_t>(item.status().permissions());
    Node& child = add(directory, item.path().filename(), permissions | (item.is_directory() ? S_IFDIR : S_IFREG));
    child.is_directory() ? load(child, item) : child.write(0, read_file(item));
    child.flush();
  }
}

Node& Disk::add(Node& parent, const std::string& name, mode_t mode) {
  Node& child = nodes_.emplace_back(Node{.id = nodes_.size() + 1, .mode = mode, .path = Path(parent.path) / name});
  child.touch();
  parent.children[name] = &child;
  return child;
}

int Disk::admit(const std::string& kind, const std::string& path, bool needs_space) {
  // Named by kind, so that a page more or less in one run doesn't renumber every later fsync.
  const std::string name = kind + "-" + std::to_string(++counts_by_kind_[kind]);
  log_ << ++operations_ << ' ' << name << ' ' << path << std::endl;
  if (name == failing_operation_) {
    ledger_at_failure_ = read_file(control_ / "ledger");
    return failure_;
  }
  return needs_space && exists(control_ / ("full-" + volume_of(path))) ? ENOSPC : 0;
}

void Disk::flush(Node& node) {
  if (ignores_flushes_ || node.path.empty()) return;
  node.flush();
  const std::string volume = volume_of(node.path);
  nodes_.front().children.at(volume)->add_to(committed_[volume] = {}, volume);
}

void Disk::note_images() {
  Image lazy;
  for (const auto& [name, volume] : committed_) lazy.insert(volume.begin(), volume.end());
  note(lazy_cuts_, std::move(lazy));
  if (!records_) return;
  Image eager;
  for (const auto& [name, volume] : nodes_.front().children) volume->add_to(eager, name);
  note(eager_cuts_, std::move(eager));
}

void Disk::note(std::vector<Cut>& cuts, Image image) {
  if (!cuts.empty()) {
    Cut& ending = cuts.back();
    if (ending.image == image) return;
    ending.ledger = read_file(control_ / "ledger");
    if (ledger_at_failure_ && ledger_at_failure_ != ending.ledger && !cut_after_failure_) cut_after_failure_ = ending;
  }
  if (!records_) cuts.clear();
  cuts.push_back({std::move(image), operations_});
}

void Disk::write_images() {
  ImageWriter writer;
  const auto write = [&](const Cut& cut, const std::string& name) {
    writer.write(cut.image, control_ / "cuts" / name / "disk");
    write_file(control_ / "cuts" / name / "ledger", cut.ledger);
  };
  lazy_cuts_.back().ledger = read_file(control_ / "ledger");
  write(lazy_cuts_.back(), "last");
  if (cut_after_failure_) write(*cut_after_failure_, "next");
  if (!records_) return;
  eager_cuts_.back().ledger = lazy_cuts_.back().ledger;
  lazy_cuts_.pop_back();
  for (const Cut& cut : lazy_cuts_) write(cut, std::to_string(cut.operation) + "-lazy");
  for (const Cut& cut : eager_cuts_) {
    // A lazy image that is the same lasts at least as long, so it is held to more.
    const auto is_same = [&](const Cut& lazy) { return lazy.operation == cut.operation && lazy.image == cut.image; };
    if (std::ranges::none_of(lazy_cuts_, is_same)) write(cut, std::to_string(cut.operation) + "-eager");
  }
}

}  // namespace test_disk
