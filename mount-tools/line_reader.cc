#include "mount-tools/line_reader.h"

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::tools {

std::optional<std::string_view> LineReader::next() {
  ++number_;
  size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(start_, 0));
    if (buffer_.size() > line_bytes_max_) throw Error(Fault::too_large, "the line is longer than any record's can be");
    const std::string more = file_.read_rest(0);
    if (more.empty() && buffer_.empty()) return std::nullopt;
    const size_t searched = buffer_.size();
    buffer_ += more.empty() ? "\n" : more;
    end = buffer_.find('\n', searched);
  }
  const size_t start = std::exchange(start_, end + 1);
  return without_byte_order_mark(std::string_view(buffer_).substr(start, end - start));
}

}  // namespace gitkv::tools
