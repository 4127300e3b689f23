// The methods of Store for the two ends of a relay.

#include "engine/parts.h"
#include "engine/relay/receiver.h"

namespace gitkv {

std::optional<relay::Strategy> Store::Options::default_strategy() {
  const std::optional<std::string> named = environment("GITKV_PUBLISH");
  try {
    return named ? relay::parse_strategy(*named) : std::optional<relay::Strategy>();
  } catch (const Error& error) {
    throw Error(error.fault(), std::string("GITKV_PUBLISH is wrong: ") + error.what());
  }
}

std::string Store::id() {
  const std::optional<log::Position> position = parts_->state.index.position();
  if (!position) throw Error(Fault::no_store, "the store has no log yet; start one with `gitkv init`");
  return position->head.store;
}

void Store::send_leftovers(const Patience& patience) {
  const local::ChangeId last = parts_->state.outbox.last();
  if (last != 0 && !parts_->read_only) parts_->send_through(last, patience, false);
}

void Store::require_sendable(uint64_t bytes) { parts_->sender.require_sendable(bytes); }

std::unique_ptr<relay::Receiver> Store::start_receiver(const relay::ReceiverOptions& options) {
  require_writable();
  parts_->sender.always_push();
  return std::make_unique<relay::Receiver>(*parts_, options);
}

}  // namespace gitkv
