#include "engine/api/password_text.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {

std::string password_in(std::string_view text, const std::string& origin) {
  const auto bad = [&](const char* why) { return Error(Fault::invalid, origin + " " + why); };
  if (text.size() > kPasswordBytesMax) throw bad("is too long for a password");
  text = without_byte_order_mark(text);
  if (contains(text, {"\0", 1}) || !is_utf8(text)) throw bad("is not UTF-8 text");
  text.remove_prefix(std::min(text.size(), text.find_first_not_of("\r\n")));
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (!trim(text.substr(line.size())).empty()) throw bad("has more than one line");
  if (trim(line).empty()) throw bad("holds no password");
  return composed(trim(line));
}

}  // namespace gitkv
