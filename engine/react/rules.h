#pragma once

#include <deque>

#include "engine/base/file.h"
#include "engine/react/expression.h"

namespace gitkv::react {

struct Collection;

/// A field that holds copies of other documents' fields: references, or a reverse list.
struct Embedding {
  /// Where it is in the rules, for a message.
  std::string place;
  Field field;
  Fields embed;
};

struct Reference : Embedding {
  const Collection* from = nullptr;
  const Collection* to = nullptr;
  bool cascades = false;
  /// The targets' list of their referrers.
  std::optional<Embedding> reverse;
};

struct Generator {
  Field field;
  Expression expression;
};

struct Trigger {
  /// Empty for the whole document.
  Fields watch;
  std::vector<std::string> command;
  Duration timeout = std::chrono::seconds(30);
  int retries = 3;
};

struct Collection {
  std::string prefix;
  std::deque<Reference> references;
  /// The references, of any collection, that lead here.
  std::vector<const Reference*> incoming;
  std::vector<Generator> generators;
  std::vector<Trigger> triggers;

  [[nodiscard]] bool cascades() const;
  /// The fields that the rules write.
  [[nodiscard]] std::vector<const Field*> maintained() const;
  /// Whether repairing one of its documents can call for the repair of another.
  [[nodiscard]] bool passes_repairs_on() const;
};

/// A rules file. Its parts point to each other, so it is never copied.
class Rules {
 public:
  /// Throws Fault::invalid, with the place and the cause.
  explicit Rules(const Path& file);
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;

  /// Null if the key is in none.
  [[nodiscard]] const Collection* collection_of(std::string_view key) const;

  /// Absolute.
  Path path;
  /// Changes when the rules do.
  std::string fingerprint;
  /// With those that are only referred to. No prefix starts with another.
  std::deque<Collection> collections;
};

/// The id in a reference: a string, or a whole number. Null if `value` has none.
const std::string* id_in(const JsonValue& value);

}  // namespace gitkv::react
