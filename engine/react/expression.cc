#include "engine/react/expression.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

extern "C" {
#include <jq.h>
}

#include "engine/base/error.h"
#include "engine/base/text.h"

// A function of libjq consumes the values that it is given.

namespace gitkv::react {
namespace {

jv to_jq(std::string_view text) { return jv_string_sized(text.data(), static_cast<int>(text.size())); }

jv to_jq(const JsonValue& value) {
  if (value.type == Type::null) return jv_null();
  if (value.type == Type::boolean) return jv_bool(value.text == "true");
  if (value.type == Type::string) return to_jq(value.text);
  if (value.type == Type::number) {
    double number = 0;
    std::from_chars(value.text.data(), value.text.data() + value.text.size(), number);
    return jv_number(number);
  }
  jv container = value.type == Type::array ? jv_array() : jv_object();
  for (const JsonValue& child : value.children) {
    container = value.type == Type::array ? jv_array_append(container, to_jq(child))
                                          : jv_object_set(container, to_jq(child.name), to_jq(child));
  }
  return container;
}

/// A string's characters, or the JSON of anything else.
std::string text_of(jv value) {
  if (jv_get_kind(value) != JV_KIND_STRING) value = jv_dump_string(value, 0);
  std::string text(jv_string_value(value), jv_string_length_bytes(jv_copy(value)));
  jv_free(value);
  return text;
}

/// Nothing at the end of the results.
std::optional<jv> next_result(jq_state* state) {
  const jv result = jq_next(state);
  if (jv_is_valid(result) != 0) return result;
  if (jv_invalid_has_msg(jv_copy(result)) != 0) throw Error(Fault::invalid, text_of(jv_invalid_get_msg(result)));
  if (jq_halted(state) != 0) throw Error(Fault::invalid, "it halted");
  return std::nullopt;
}

/// The first line of a compiler's message, without what only makes sense in a shell.
std::string cause_in(std::string_view message) {
  std::string cause(take_until(message, '\n'));
  for (const std::string_view noise : {"jq: error: ", " (Unix shell quoting issues?)", " at <top-level>"}) {
    if (const size_t at = cause.find(noise); at != std::string::npos) cause.erase(at, noise.size());
  }
  if (cause.ends_with(':')) cause.pop_back();
  return one_line(cause);
}

}  // namespace

struct Expression::Input::Held {
  jv document;
};

Expression::Input::Input(const JsonValue& document) : held_(new Held{to_jq(document)}) {}

Expression::Input::~Input() { jv_free(held_->document); }

Expression::Expression(const std::string& program) : state_(jq_init(), [](jq_state* state) { jq_teardown(&state); }) {
  std::string message;
  const auto keep_first = [](void* first, jv next) {
    std::string text = text_of(next);
    if (auto& kept = *static_cast<std::string*>(first); kept.empty()) kept = std::move(text);
  };
  jq_set_error_cb(state_.get(), keep_first, &message);
  // jq_init leaves these unset.
  jq_set_input_cb(state_.get(), nullptr, nullptr);
  jq_set_debug_cb(state_.get(), nullptr, nullptr);
  // Or $ENV would be our environment, with the store's password.
  const bool compiled = jq_compile(state_.get(), ("{} as $ENV | " + program).c_str()) != 0;
  jq_set_error_cb(state_.get(), nullptr, nullptr);
  if (!compiled) throw Error(Fault::invalid, "jq can't compile it: " + cause_in(message));
}

std::optional<std::string> Expression::run(Input& input, const Field& field) const {
  jv& document = input.held_->document;
  jq_set_nomem_handler(
      state_.get(), [](void* /*data*/) { _exit(kOutOfMemory); }, nullptr);
  jq_start(state_.get(), jv_copy(document), 0);
  const std::optional<jv> result = next_result(state_.get());
  if (result && next_result(state_.get())) throw Error(Fault::invalid, "it has several results; put [ ] around it");

  jv path = jv_array();
  for (const Field::Step& step : field.steps) path = jv_array_append(path, to_jq(step.name));
  const jv changed =
      result ? jv_setpath(jv_copy(document), path, jv_copy(*result)) : jv_delpaths(jv_copy(document), JV_ARRAY(path));
  if (jv_is_valid(changed) != 0) jv_free(std::exchange(document, changed));
  return result ? text_of(jv_dump_string(*result, 0)) : std::optional<std::string>();
}

}  // namespace gitkv::react
