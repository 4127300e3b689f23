#include "engine/crypto/temporary_names.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace gitkv::crypto {
namespace {

bool is_temporary_suffix(std::string_view suffix) {
  constexpr std::array<std::string_view, 18> kStarts{"~",    ".~",    ".tmp",     "-tmp",  "_tmp", ".temp",
                                                     ".bak", ".new",  ".old",     ".orig", ".rej", ".save",
                                                     ".sw",  ".part", "-journal", "-wal",  "-shm", "___jb"};
  const bool is_number = suffix.size() > 1 && suffix.starts_with('.') &&
                         suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
  return is_number || std::ranges::any_of(kStarts, [&](std::string_view start) { return suffix.starts_with(start); });
}

}  // namespace

std::vector<std::string_view> originals_of(std::string_view name) {
  std::vector<std::string_view> originals;
  // After a mark that hides the name, any suffix will do: rsync's is random.
  const size_t marks = std::min<size_t>(name.find_first_not_of(".#~"), 2);
  for (size_t start = 0; start <= marks; ++start) {
    for (size_t end = start + 1; end <= name.size(); ++end) {
      const std::string_view suffix = name.substr(end);
      const bool ends_word = suffix.empty() ? start > 0 : std::isalnum(static_cast<unsigned char>(suffix[0])) == 0;
      if (marks > 0 ? ends_word : is_temporary_suffix(suffix)) originals.push_back(name.substr(start, end - start));
    }
  }
  return originals;
}

}  // namespace gitkv::crypto
