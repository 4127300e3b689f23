#include "engine/record/properties.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/expiry.h"

namespace gitkv {

void set_property(Change& change, std::string_view name, const std::optional<std::string>& value, Time time) {
  if (name == "encrypt") {
    if (value) change.erases_plaintext = change.encrypt.emplace(parse_switch(*value));
  } else if (name != "ttl" && name != "expires") {
    throw Error(Fault::not_permitted, one_line(name) + " can't be set; the settings are ttl, expires and encrypt");
  } else if (name == "ttl" && value) {
    set_ttl(change, parse_ttl(*value), time);
  } else {
    const bool persists = !value || lowercase(trim(*value)) == "never";
    set_last_day(change, persists ? std::optional<ExpiryDay>() : parse_day(*value), time);
  }
}

std::optional<std::string> property_of(const Entry& entry, std::string_view name) {
  if (name == "ttl" && entry.ttl) return ttl_text(*entry.ttl);
  if (name == "expires" && entry.expires) return day_text(*entry.expires);
  if (name == "encrypt" && entry.exists() && (entry.encrypted || entry.off)) return entry.encrypted ? "on" : "off";
  return std::nullopt;
}

bool parse_switch(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "on" || word == "1" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "0" || word == "false" || word == "no") return false;
  throw Error(Fault::invalid, "\"" + one_line(text) + "\" is neither on nor off");
}

}  // namespace gitkv
