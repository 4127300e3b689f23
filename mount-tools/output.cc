#include "mount-tools/output.h"

#include <fmt/core.h>

#include <cstdio>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/json_value.h"

namespace gitkv::tools {

void print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) throw_system_error("cannot write the output");
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw_system_error("cannot write the output");
}

void warn(std::string_view message) { std::fputs(("gitkv: " + printable(message) + "\n").c_str(), stderr); }

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

JsonLine& JsonLine::text(std::string_view name, std::string_view value) { return raw(name, json_quote(value)); }

JsonLine& JsonLine::number(std::string_view name, int64_t value) { return raw(name, std::to_string(value)); }

JsonLine& JsonLine::raw(std::string_view name, std::string_view json) {
  members_.append(members_.empty() ? "" : ",").append(json_quote(name)).append(":").append(json);
  return *this;
}

JsonLine& JsonLine::bytes(std::string_view name, std::string_view value) {
  return is_utf8(value) ? text(name, value) : text(std::string(name) + "_base64", to_base64(value));
}

void JsonLine::print() const {
  std::string line = object() + "\n";
  for (size_t at = 0; (at = line.find('\xc2', at)) != std::string::npos; ++at) {
    if (const unsigned char code = line[at + 1]; code < 0xa0) line.replace(at, 2, fmt::format("\\u{:04x}", code));
  }
  tools::print(line);
}

JsonLine& JsonLine::key(const Key& key) {
  const bool is_record = key.space() == Key::Space::record;
  return raw("key", is_record ? key.text() : key.contested().text()).text("uuid", key.uuid().text());
}

}  // namespace gitkv::tools
