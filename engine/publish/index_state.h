#pragma once

#include <memory>
#include <unordered_map>
#include "engine/crypto/vault.h"
#include "engine/log/apply.h"
#include "engine/read/value_reader.h"

namespace gitkv::publish {

/// The log's state, as the index has it. The values that applying a batch makes are held here until they are packed.
class IndexState final : public log::State {
 public:
  IndexState(local::State& state, read::ValueReader& values, crypto::Vault& vault, const Patience& patience,
             std::map<ObjectId, Bytes> contents = {})
      : state_(state), values_(values), vault_(vault), patience_(patience), made_(std::move(contents)) {}

  std::optional<Entry> find(const Uuid& uuid) override;
  Value concatenate(const std::optional<Value>& start, std::string_view tail) override;
  const crypto::WrappedKeys* keys() override { return keys_.get(); }
  bool can_encrypt() override;
  Change encrypt(const Change& change, const std::optional<Entry>& current) override;

  /// Null for a value that came from the repository, which still has it.
  Bytes read_if_here(const Value& value);
  /// Null unless it can be had without the network.
  Bytes read_if_near(const Value& value);

 private:
  Bytes read(const Value& value);
  void keep(const Value& value, Bytes bytes);
  /// Nothing if it isn't authentic.
  std::optional<std::string> plaintext(const Key& key, const Value& value);

  local::State& state_;
  read::ValueReader& values_;
  crypto::Vault& vault_;
  const Patience& patience_;
  const std::shared_ptr<const crypto::WrappedKeys> keys_ = vault_.wrapped();
  crypto::Vault::Keys keyring_;
  std::map<ObjectId, Bytes> made_;
  /// Null for a key that the log has never had.
  std::unordered_map<Uuid, std::unique_ptr<Entry>> found_;
};

}  // namespace gitkv::publish
