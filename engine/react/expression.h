#pragma once

#include <memory>
#include <optional>

#include "engine/react/field.h"

struct jq_state;

namespace gitkv::react {

/// A compiled jq program. Running one has no bounds, so only a Sandbox does it.
class Expression {
 public:
  /// A document as jq holds it.
  class Input {
   public:
    explicit Input(const JsonValue& document);
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;
    ~Input();

   private:
    friend class Expression;
    struct Held;
    std::unique_ptr<Held> held_;
  };

  /// The status with which the process ends if jq runs out of memory.
  static constexpr int kOutOfMemory = 12;

  /// Throws Fault::invalid, with jq's words.
  explicit Expression(const std::string& program);

  /// Returns the JSON of its one result, or nothing if it has none, and makes `field` of the input so too, for the next
  /// expression to see. Throws Fault::invalid, with words that may quote the input.
  std::optional<std::string> run(Input& input, const Field& field) const;

 private:
  std::shared_ptr<jq_state> state_;
};

}  // namespace gitkv::react
