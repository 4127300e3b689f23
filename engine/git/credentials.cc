#include "engine/git/credentials.h"

#include <utility>

#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

std::optional<net::Login> parse_login(std::string_view answer) {
  net::Login login;
  while (!answer.empty()) {
    std::string_view value = take_until(answer, '\n');
    const std::string_view name = take_until(value, '=');
    if (name == "username") login.user = value;
    if (name == "password") login.password = value;
  }
  if (login == net::Login()) return std::nullopt;
  return login;
}

}  // namespace

Credentials::Credentials(Address address) : address_(std::move(address)) {
  if (environment("GITKV_TOKEN")) {
    token_variable_ = "GITKV_TOKEN";
  } else if (environment("GH_TOKEN") && address_.is_github() && address_.text.starts_with("https://")) {
    token_variable_ = "GH_TOKEN";
  }
  if (!token_variable_) return;
  // A token that was pasted, or read from a file, often brings white space along.
  login_ = {address_.user.empty() ? "x-access-token" : address_.user,
            std::string(trim(*environment(token_variable_->c_str())))};
}

std::optional<net::Login> Credentials::current() {
  const std::scoped_lock lock(mutex_);
  return login_;
}

bool Credentials::replace(const std::optional<net::Login>& used, const Patience& patience) {
  if (token_variable_) return false;
  if (current() != used) return true;
  if (used) ask_git("reject", used, patience);
  const std::optional<net::Login> offered = parse_login(ask_git("fill", std::nullopt, patience));
  const std::scoped_lock lock(mutex_);
  login_ = offered;
  confirmed_ = !offered;
  return offered && offered != used;
}

void Credentials::confirm(const Patience& patience) {
  if (const std::scoped_lock lock(mutex_); std::exchange(confirmed_, true)) return;
  ask_git("approve", current(), patience);
}

std::string Credentials::remedy() const {
  if (token_variable_) return "check that the token in " + *token_variable_ + " is current and has access";
  return "set GITKV_TOKEN to a token with access, or give git a credential helper that has one";
}

std::string Credentials::ask_git(const char* action, const std::optional<net::Login>& login,
                                 const Patience& patience) const {
  std::string description = "url=" + address_.text + "\n";
  if (login) description += "username=" + login->user + "\npassword=" + login->password + "\n";
  Program program = git_program({"credential", action});
  program.environment["GIT_TERMINAL_PROMPT"] = "0";
  program.input = description;
  program.silence_max = std::chrono::minutes(1);  // A helper may be asking the user to unlock a keyring.
  return run(program, patience).output;
}

std::string trusted_authorities(const Address& address) {
  if (!address.text.starts_with("https://")) return "";
  if (const auto named = environment("GIT_SSL_CAINFO")) return *named;
  const Exit exit = run(git_program({"config", "--type=path", "--get-urlmatch", "http.sslCAInfo", address.text}), {});
  return std::string(chomp(exit.output));
}

}  // namespace gitkv::git
