#include "mount-tools/passwords.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/api/password_text.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "mount-tools/command_line.h"

namespace gitkv::tools {
namespace {

PasswordSource from_file(const Path& file) {
  const auto read = [path = std::filesystem::absolute(file)] {
    return password_in(File(path, O_RDONLY).read_rest(kPasswordBytesMax), printable(path.native()));
  };
  // A pipe can be read only once. A file is read again when the password has changed.
  const std::string first = read();
  return {[=, is_regular = std::filesystem::is_regular_file(file), path = std::filesystem::absolute(file)] {
            std::error_code ignored;
            return is_regular && std::filesystem::exists(path, ignored) ? read() : first;
          },
          true};
}

PasswordSource from_environment(const std::string& name) {
  const std::string file_name = name + "_FILE";
  const std::optional<std::string> text = environment(name.c_str());
  const std::optional<std::string> file = environment(file_name.c_str());
  unsetenv(name.c_str());
  unsetenv(file_name.c_str());
  if (text) return {[password = password_in(*text, name)] { return password; }, true};
  return file ? from_file(*file) : PasswordSource();
}

std::optional<std::string> ask(const char* prompt) {
  const char* typed = isatty(STDERR_FILENO) != 0 ? getpass(prompt) : nullptr;
  if (typed == nullptr || trim(typed).empty()) return std::nullopt;
  return password_in(typed, "what was typed");
}

void forbid_core_dumps() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

}  // namespace

PasswordSource store_password(const std::optional<Path>& file) {
  static const PasswordSource given = from_environment("GITKV_PASSWORD");
  PasswordSource source = file ? from_file(*file) : given;
  if (!source.read) {
    source.read = [] {
      static const std::optional<std::string> typed = ask("Password: ");
      return typed;
    };
  }
  source.read = [read = std::move(source.read)] {
    forbid_core_dumps();
    return read();
  };
  return source;
}

std::string new_password(const PasswordSource& otherwise) {
  forbid_core_dumps();
  if (const PasswordSource given = from_environment("GITKV_NEW_PASSWORD"); given.is_given) return given.read().value();
  if (otherwise.is_given) return otherwise.read().value();
  const std::optional<std::string> typed = ask("New password: ");
  if (!typed)
    throw UsageError("no new password was given; type one, or set GITKV_NEW_PASSWORD or GITKV_NEW_PASSWORD_FILE");
  if (ask("The same again: ") != typed) throw UsageError("the passwords differ; nothing was changed");
  return *typed;
}

}  // namespace gitkv::tools
