#pragma once

#include <map>

#include "engine/include/gitkv/gitkv.h"
#include "engine/store.h"

namespace gitkv {

/// One run of a transaction's body, on the state that the repository last had.
class Attempt final : public Database::Transaction {
 public:
  Attempt(Store& store, const Patience& patience) : store_(store), patience_(patience) {}

  std::optional<std::string> get(std::string_view name) override;
  void put(std::string_view name, std::string_view value) override;
  void remove(std::string_view name) override;

  /// False if another thread or process brought in a change to a key after it was read.
  [[nodiscard]] bool is_consistent() const;
  /// The writes, on condition that what was read still holds; or nothing, if it only read. They point into this object.
  [[nodiscard]] std::vector<Edit> edits() const;

 private:
  struct Use {
    Key key;
    Published seen;
    bool was_read = false;
    /// Set if it was written; nothing within is a removal.
    std::optional<std::optional<std::string>> written;
  };
  Use& use_of(std::string_view name);

  Store& store_;
  const Patience& patience_;
  std::map<std::string, Use, std::less<>> uses_;
};

}  // namespace gitkv
