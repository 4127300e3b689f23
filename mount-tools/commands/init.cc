#include "engine/github/creation.h"
#include "engine/github/repository.h"
#include "engine/settings.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/passwords.h"

namespace gitkv::tools {
namespace {

/// Makes the store, and on GitHub its repository too. Returns whether it is new.
bool create(Store& store, bool is_public, const Patience& patience) {
  try {
    if (!is_public) return store.create(patience);
  } catch (const Error& error) {
    if (error.fault() != Fault::no_store || !github::Repository::at(store.address())) throw;
  }
  if (github::create_if_missing(store.address(), is_public, patience)) {
    warn(std::string("created a ") + (is_public ? "public" : "private") + " repository on GitHub");
  }
  return store.create(patience);
}

void run_init(Invocation& invocation) {
  const std::optional<std::string> named =
      invocation.line.arguments.empty() ? invocation.named_store() : invocation.line.arguments[0];
  std::map<std::string, std::string> settings;
  for (const char* name : {"history", "layout"}) {
    if (const auto text = invocation.line.value(name))
      settings[name] = as_usage([&] { return Setting::named(name).normalize(*text); });
  }
  const bool seals = invocation.line.has("encrypt");
  const std::string password = seals ? new_password(invocation.password) : "";

  Store store(named ? Address::parse(*named) : Store::default_address(), {.password = {[&] { return password; }}});
  const bool created = create(store, invocation.line.has("public"), invocation.patience());
  for (const auto& [name, value] : settings) {
    if (store.setting(name) == value) continue;
    if (!created)
      throw Error(Fault::exists, "the store exists, with " + name + " " + one_line(store.setting(name)) +
                                     "; change that with `gitkv config " + name + "`");
    store.configure(name, value, invocation.patience());
  }
  if (seals && (store.protection() != Store::Protection::sealed || !store.unlock()))
    store.set_password(password, true, invocation.patience());
  if (invocation.password.is_given && store.protection() == Store::Protection::none) {
    warn("the store has no password, and encrypts nothing; give it one with `gitkv passwd`");
  }
  const std::string place = printable(store.address().text);
  if (invocation.wants_json())
    return JsonLine().text("store", place).raw("created", created ? "true" : "false").print();
  print(created ? "Created a store at " + place + "\n" : "There is already a store at " + place + "\n");
}

}  // namespace

Command init_command() {
  return {"init",
          "[STORE]",
          "Make a store",
          "A missing repository is made on this machine or GitHub; elsewhere it must exist. Its other branches are "
          "left alone.\n",
          {{"history", "SPAN", "how long to keep superseded versions: forever, 30d, or off"},
           {"layout", "NAME", "branches, or packed for more than a few thousand keys"},
           {"public", nullptr, "make the new repository on GitHub public"},
           {"encrypt", nullptr, "seal it: keys, values, modes and xattrs are all secret"}},
          {"gitkv init ~/data.git", "gitkv init gh:ann/config", "gitkv init git@example.org:team/config.git"},
          run_init};
}

}  // namespace gitkv::tools
