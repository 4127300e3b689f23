#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/passwords.h"

namespace gitkv::tools {
namespace {

void run_passwd(Invocation& invocation) {
  // Until the store has a password, the one that was given is the one to set.
  invocation.password.is_given = false;
  Store& store = invocation.local_store();
  store.refresh(invocation.patience());
  const bool is_first = store.protection() == Store::Protection::none;
  if (!is_first && !store.unlock())
    throw Error(Fault::no_key, "this needs the present password; set GITKV_PASSWORD or GITKV_PASSWORD_FILE");
  const bool rekeys = invocation.line.has("rekey");
  const std::string password = new_password(is_first || rekeys ? store_password() : PasswordSource());

  const Patience patience = invocation.patience_if_asked();
  store.set_password(password, false, patience);
  const uint64_t rewritten = rekeys ? store.rekey(patience) : 0;
  invocation.publish_all();
  if (invocation.wants_json()) return JsonLine().number("rewritten", static_cast<int64_t>(rewritten)).print();
  print(is_first ? "The store has a password, and new files are encrypted. Those that it has stay as they are.\n"
                 : "The password is changed. The old one opens nothing that is written from now on.\n");
  if (rekeys)
    print("Rewrote " + counted(rewritten, "record") +
          ". The old password still opens their past versions; see `gitkv purge`.\n");
}

}  // namespace

Command passwd_command() {
  return {
      "passwd",
      "",
      "Give the store a password, or change it",
      "From then on new files are encrypted. The present password comes from $GITKV_PASSWORD or $GITKV_PASSWORD_FILE,\n"
      "and the new one from $GITKV_NEW_PASSWORD or $GITKV_NEW_PASSWORD_FILE; what is missing is asked for.\n"
      "Nothing can recover a password that is lost.\n",
      {{"rekey", nullptr, "also rewrite the encrypted records under the new key"}},
      {"gitkv passwd", "GITKV_PASSWORD_FILE=old GITKV_NEW_PASSWORD_FILE=new gitkv passwd --rekey"},
      run_passwd};
}

}  // namespace gitkv::tools
