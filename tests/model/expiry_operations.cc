#include <sys/xattr.h>

#include "tests/model/operations.h"

namespace model {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::hours;
using enum Occupant;

[[noreturn]] void fail_with(int error) { throw std::system_error(error, std::generic_category()); }

/// Sets an xattr, or without a value removes it. The model calls `rule` instead, unless the kernel refuses anyway.
Operation setting(const Name& name, const char* xattr, const std::optional<std::string>& value,
                  const std::function<void(Expiries&)>& rule) {
  const std::string description =
      value ? "setxattr " + shown(name) + " " + xattr + " to " + *value : "removexattr " + shown(name) + " " + xattr;
  return action(description, [=](Side& side) {
    const Occupant there = occupant_of(name.key);
    if (side.is_model() && (there == file || there == directory)) return rule(*side.expiries);
    const Path path = side.path(name);
    checked(value ? lsetxattr(path.c_str(), xattr, value->data(), value->size(), 0) : lremovexattr(path.c_str(), xattr),
            "xattr");
  });
}

Operation set_ttl(Random& random, const Name& name) {
  // Those in hours end on either side of a midnight, and well clear of it.
  static const std::vector<std::pair<std::string, hours>> kTtls{{"1d", 24h}, {"30h", 30h}, {"42h", 42h},  {"2", 48h},
                                                                {"4d", 96h}, {"1w", 168h}, {"never", 0h}, {"0", 0h}};
  const auto& [text, ttl] = random.pick(kTtls);
  return setting(name, kTtlXattr, text, [=, ttl = ttl](Expiries& expiries) { expiries.set_ttl(name.key, ttl); });
}

Operation set_last_day(const Name& name, Day day) {
  return setting(name, kExpiresXattr, date_of(day), [=](Expiries& expiries) {
    if (day < expiries.today() || occupant_of(name.key) == directory) fail_with(EINVAL);
    expiries.set_last_day(name.key, day);
  });
}

Operation remove_setting(const Name& name, bool is_ttl) {
  return setting(name, is_ttl ? kTtlXattr : kExpiresXattr, std::nullopt, [=](Expiries& expiries) {
    const Expiry& expiry = expiries.of(name.key);
    if (is_ttl ? !expiry.ttl : !expiry.last_day) fail_with(ENODATA);
    expiries.set_last_day(name.key, std::nullopt);
  });
}

}  // namespace

Operation expiry_operation(Choices choices) {
  Random& random = choices.random;
  if (random.one_in(4)) return set_ttl(random, choose_path(choices, {directory}));
  if (random.one_in(4)) {
    const Name name = choose_name(choices, {file, directory});
    return remove_setting(name, random.one_in(2));
  }
  const Name name = choose_name(choices, {file});
  if (random.one_in(2)) return set_ttl(random, name);
  return set_last_day(name, choices.model.expiries->today() + days(random.below(7)) - days(1));
}

Operation explicit_expiry(Choices choices, const Path& key) {
  return set_ttl(choices.random, choices.speller.any_name(key, choices.random));
}

}  // namespace model
