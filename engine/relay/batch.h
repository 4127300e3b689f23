#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/text.h"
#include "engine/record/change.h"

namespace gitkv::relay {

/// Room for the largest value in base64.
constexpr uint64_t kBatchBytesMax = 128 << 20;
constexpr size_t kBatchChangesMax = 100'000;

/// The `rejection` of a write that its writer takes back.
constexpr const char* kWithdrawal =
    "its writer withdrew it, as too large for the relay now in use; make it smaller, or publish in another way";

struct RelayedWrite : Write {
  /// When it was made, by its writer's clock. With one, it may be folded into the writes that follow within a second.
  std::optional<Time> time;
  /// Of its `erasure_statement`, with its sequence number for a serial.
  std::optional<std::string> signature;
};

/// What somebody with the password must sign for a write to erase plaintext versions; nothing if it erases none. It
/// names the writer, so the signature is of no use for another write.
std::optional<std::string> erasure_statement(const Write& write);

/// Writes on their way to a publisher, in the order in which they must happen. docs/publishing.md gives the JSON.
struct Batch {
  /// The id of the store that it is meant for, if the writer knows.
  std::optional<std::string> store;
  /// The writer had seen no receipt for these writes by this revision.
  std::optional<Revision> seen;
  /// The write that must be done with first. Sequence numbers have gaps, so they alone can't say.
  std::optional<WriteId> after;
  std::vector<RelayedWrite> writes;
  /// The values that it carries. A change that names another must find it in the store.
  std::map<ObjectId, Bytes> contents;
};

/// Takes only what can go in the log. Throws Fault::invalid or Fault::too_large, with a message that says where the
/// fault is and quotes nothing, so that it may be printed in a public log.
Batch decode_batch(std::string_view text);

/// A write as an element of a batch's `writes`. It carries those of its values that are in `contents`.
std::string encode_write(const RelayedWrite& write, const std::map<ObjectId, Bytes>& contents);
/// The batch with the members of `envelope`, but for its writes, which are `encoded_writes`.
std::string encode_batch(const Batch& envelope, const std::vector<std::string>& encoded_writes);

/// How long JSON text is once it is put in a JSON string, as a workflow's input is.
size_t quoted_size(std::string_view json);

}  // namespace gitkv::relay
