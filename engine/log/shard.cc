#include "engine/log/shard.h"

#include <array>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::log {
namespace {

constexpr size_t kShardBytes = 96 << 10;

template <typename Field>
Field sound(const std::optional<Field>& field) {
  if (!field) throw Error(Fault::damaged, "a shard of the log is damaged: one of its lines is not an entry");
  return *field;
}

}  // namespace

Line Line::take(std::string_view& text) {
  const std::string_view whole = take_until(text, '\n');
  std::string_view rest = whole;
  std::array<std::string_view, 9> fields;
  for (std::string_view& field : fields) field = take_until(rest, '\t');
  const auto& [uuid, revision, ordinal, published, kind, mode, mtime, size, blob] = fields;
  return {whole,
          sound(Uuid::parse(uuid)),
          {{sound(parse_integer<uint64_t>(revision))}, sound(parse_integer<uint32_t>(ordinal))},
          {blob == "-" ? ObjectId() : sound(ObjectId::from_hex(blob)), sound(parse_integer<uint64_t>(size))}};
}

void ShardWriter::add(const Line& line) {
  if (lines_ == 0) shards_.push_back({.first = line.uuid});
  shards_.back().last = line.uuid;
  text_.append(line.text) += '\n';
  ++lines_;
  if (line.value.blob) add_value(values_, std::to_string(lines_), line.uuid, line.value);
  if (text_.size() >= kShardBytes) close_shard();
}

std::vector<Shard> ShardWriter::finish() {
  if (lines_ > 0) close_shard();
  return std::move(shards_);
}

void ShardWriter::close_shard() {
  shards_.back().blob = objects_.blob(text_);
  shards_.back().values = objects_.tree(std::exchange(values_, {}));
  text_.clear();
  lines_ = 0;
}

void add_value(std::vector<git::TreeItem>& tree, std::string name, const Uuid& uuid, const Value& value) {
  constexpr size_t kEndingSize = 8;
  if (value.size >= kWorthDeltaMin) tree.push_back({"+" + name + "." + uuid.text().substr(0, kEndingSize), value.blob});
  tree.push_back({std::move(name), value.blob});
}

}  // namespace gitkv::log
