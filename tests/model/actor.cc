#include "tests/model/actor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "tests/model/snapshot.h"
#include "tests/model/trial.h"

namespace model {
namespace {

std::string outcome(const Operation& operation, Side& side) {
  try {
    return "ok " + operation.run(side);
  } catch (const std::system_error& error) {
    return error.code().message();
  }
}

}  // namespace

Actor::Actor(const std::string& name, const Host& host, Random& random, Speller& speller, Expiries& expiries)
    : host_(host),
      random_(random),
      speller_(speller),
      machine_(name, host.url()),
      model_{kModelRoot, {}, &expiries},
      mount_{machine_.mount_point(), {}} {
  expiries.watch(model_.held);
}

void Actor::step(const std::vector<std::string>& scope) {
  const Choices choices{random_, speller_, model_, scope};
  perform(random_operation(choices));
  const Expiries::Changes changes = model_.expiries->catch_up();
  vacated_.insert(changes.renamed_away.begin(), changes.renamed_away.end());
  for (const Path& key : changes.created_files) {
    // It inherits the expiry of the file that left only if that was within ten seconds, which no seed decides.
    if (vacated_.erase(key) > 0) perform(explicit_expiry(choices, key));
  }
}

void Actor::perform(const Operation& operation) {
  const std::string expected = outcome(operation, model_);
  note(machine_.name() + ": " + operation.description + " => " + expected);
  require_equal(operation.description, expected, outcome(operation, mount_));
}

void Actor::restart(const std::vector<std::string>& scope) {
  vacated_.clear();
  if (random_.one_in(3)) {
    close_files();
    host_.is_up() ? machine_.unmount() : machine_.unmount_offline();
    return machine_.mount();
  }

  // An open file's bytes are promised only as of an `fsync`.
  for (size_t slot = 0; slot < kHeldFiles; ++slot) {
    if (!mount_.held[slot]) continue;
    note(machine_.name() + ": fsync #" + std::to_string(slot));
    checked(fsync(mount_.held[slot]->descriptor()), "fsync");
  }
  {
    const std::optional<File> doomed = begin_doomed_write(scope);
    random_.one_in(2) ? machine_.terminate() : machine_.kill();
  }
  for (std::optional<File>& file : mount_.held) file.reset();
  for (std::optional<File>& file : model_.held) file.reset();
  model_.expiries->catch_up();
  machine_.mount();
}

std::optional<File> Actor::begin_doomed_write(const std::vector<std::string>& scope) {
  const Path key = random_.pick(scope);
  if (const Occupant there = occupant_of(key); there != Occupant::file && there != Occupant::vacancy)
    return std::nullopt;
  const Name name = speller_.any_name(key, random_);
  note(machine_.name() + ": half overwrite " + shown(name));
  File file(mount_.path(name), O_WRONLY | O_CREAT | O_TRUNC);
  file.write("half");
  return file;
}

void Actor::close_files() {
  for (size_t slot = 0; slot < kHeldFiles; ++slot) {
    if (!mount_.held[slot]) continue;
    note(machine_.name() + ": close #" + std::to_string(slot));
    model_.close_held(slot);
    mount_.close_held(slot);
  }
  model_.expiries->catch_up();
}

void Actor::start_lingering() {
  std::vector<Path> keys = model_records();
  std::erase_if(keys, [](const Path& key) { return occupant_of(key) != Occupant::file; });
  if (keys.empty()) return;
  std::ranges::sort(keys);
  const Name name = speller_.any_name(random_.pick(keys), random_);
  note(machine_.name() + ": keep reading " + shown(name));
  lingering_.emplace(Reader{File(mount_.path(name), O_RDONLY), read_file(model_.path(name))});
}

void Actor::finish_lingering() {
  if (!lingering_) return;
  require_equal("the file that " + machine_.name() + " kept reading", describe_bytes(lingering_->version),
                describe_bytes(lingering_->file.read_all().substr(0, lingering_->version.size())));
  lingering_.reset();
}

}  // namespace model
