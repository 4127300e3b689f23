#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string>

#include "engine/base/error.h"
#include "engine/record/json_value.h"

namespace gitkv::relay {

/// In the order of Change::Action.
constexpr std::array<std::string_view, 4> kActionNames{"update", "replace", "remove", "check"};

/// The members of an object in a batch. Its errors name the place and the member, and never what was there.
class Members {
 public:
  /// Throws unless `json` is an object with only `known` members.
  Members(const JsonValue& json, std::string place, std::initializer_list<std::string_view> known);

  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] const JsonValue* find(std::string_view name) const { return json_.find(name); }
  [[nodiscard]] bool is_null(std::string_view name) const;

  /// Each gives nothing for a missing member, and throws for one of another type.
  [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const;
  [[nodiscard]] std::optional<int64_t> number(std::string_view name, int64_t least, int64_t most) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view name) const;
  /// The text of `name`, or the bytes of `name`_base64.
  [[nodiscard]] std::optional<std::string> bytes(const std::string& name) const;
  /// Must be there, and not be empty.
  [[nodiscard]] const std::vector<JsonValue>& list(std::string_view name) const;

  /// What `parse` makes of the text; it gives nothing for text that isn't `wanted`.
  template <typename Parse>
  [[nodiscard]] auto parsed(std::string_view name, std::string_view wanted, const Parse& parse) const {
    const std::optional<std::string_view> given = text(name);
    auto result = given ? parse(*given) : std::nullopt;
    if (given && !result) throw wants(name, wanted);
    return result;
  }

  [[nodiscard]] Error wants(std::string_view name, std::string_view wanted) const;
  [[nodiscard]] Error fault(std::string_view cause) const;

 private:
  const JsonValue& json_;
  std::string place_;
};

}  // namespace gitkv::relay
