#include "engine/api/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "engine/api/edits.h"

namespace gitkv {

Store& Client::fresh() {
  refresh_if_possible([&] { store_.refresh(limit_.patience()); });
  return store_;
}

void Client::refresh_if_possible(const std::function<void()>& refresh) {
  if (std::exchange(refreshed_, true) || (manner_.stays_local && store_.is_known())) return;
  try {
    refresh();
    send_leftovers();
  } catch (const Error& error) {
    const bool is_bearable = is_passing(error) || (error.fault() == Fault::denied && manner_.has_mount);
    if (!is_bearable || !store_.is_known()) throw;
    stale_ = error;
    if (manner_.writes || !manner_.warn) return;
    const Status status = store_.status();
    const Stale shown = status.stale.value_or(Stale{status.revision, "this machine"});
    manner_.warn(fmt::format("using revision {} from {}: {}", shown.revision.number, shown.source, error.what()));
  }
}

void Client::send_leftovers() {
  // One that writes sends them afterwards, having perhaps encrypted them.
  if (manner_.writes || store_.is_attended()) return;
  try {
    store_.send_leftovers(limit_.patience().within(limit_.timeout() / 3));
  } catch (const Error&) {
    // They stay queued, and the status says why.
  }
}

Key Client::bind(Key key) { return (store_.is_known() ? store_ : fresh()).bind(std::move(key)); }

std::optional<Record> Client::find(const Key& key) {
  std::optional<Record> found;
  if (!manner_.writes) refresh_if_possible([&] { found = store_.find_fresh(key, limit_.patience()); });
  if (!found) found = store_.find(fresh().bind(key).uuid());
  if (found && found->value.blob) return found;
  if (stale_) throw Error(stale_->fault(), "cannot tell whether " + key.display() + " exists: " + stale_->what());
  return std::nullopt;
}

void Client::finish_write(const std::vector<Key>& keys) {
  const Instant written = now();
  store_.flush();
  if (!manner_.stays_local) store_.publish(limit_.patience());
  await_mounts(written);
  std::vector<Rejection> ours = store_.rejections();
  std::erase_if(ours, [&](const Rejection& rejection) { return std::ranges::count(keys, rejection.key) == 0; });
  throw_if_any(ours);
}

void Client::transact(const Store::Plan& plan, const Patience& patience) {
  if (!store_.is_known()) fresh();
  store_.transact(plan, patience);
  await_mounts(now());
}

std::string Client::rewrite_text(const Key& key, const Rewrite& next, const Patience& patience) {
  constexpr uint64_t kTextBytesMax = 1024;
  std::string text;
  std::string value;
  const auto plan = [&] {
    const auto [current, unchanged] = store_.find_published(key.uuid());
    if (current && (current->kind != Kind::file || current->value.content_size() > kTextBytesMax)) {
      throw Error(Fault::invalid, key.display() + " doesn't hold a short text");
    }
    value = current ? *store_.read(*current, limit_.patience()) : "";
    const std::string_view old = trim(without_byte_order_mark(value));
    text = next(old.empty() ? std::optional<std::string_view>() : old);
    value.replace(old.empty() ? 0 : old.data() - value.data(), old.empty() ? value.size() : old.size(), text);
    Edit edit = put_over(current, key, value);
    edit.change.condition = unchanged;
    return std::vector{edit};
  };
  transact(plan, patience);
  return text;
}

void Client::await_mounts(Instant changed) {
  if (store_.is_attended()) std::this_thread::sleep_until(changed + kMountLag);
}

}  // namespace gitkv
