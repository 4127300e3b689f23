#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "mount-tools/manual.h"
#include "mount-tools/mount_helper.h"

namespace gitkv::tools {
namespace {

/// A line that roff shows as it is, so that it can be pasted into a shell.
std::string roff_line(std::string_view text) {
  static const std::map<char, std::string_view> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'"', "\\(dq"},
                                                        {'`', "\\(ga"}, {'~', "\\(ti"}, {'^', "\\(ha"}};
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) line += escapes.contains(letter) ? escapes.at(letter) : std::string_view(&letter, 1);
  return line + "\n";
}

/// Prose is filled, and indented lines are kept.
std::string roff_details(std::string_view details) {
  std::string text;
  for (bool was_kept = false, is_apart = true; !details.empty();) {
    const std::string_view line = take_until(details, '\n');
    const bool is_kept = line.starts_with(' ');
    if (line.empty()) {
      is_apart = true;
      continue;
    }
    if (std::exchange(is_apart, false) || is_kept != was_kept) text += is_kept ? ".PP\n.EX\n" : ".PP\n";
    text += roff_line(line);
    if (is_kept && !details.starts_with(' ')) text += ".EE\n";
    was_kept = is_kept;
  }
  return text;
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& each : options) {
    text += ".TP\n" + (each.letter != 0 ? fmt::format("\\fB\\-{}\\fR, ", each.letter) : "");
    text += "\\fB" + std::string(trim(roff_line(fmt::format("--{}", each.name)))) + "\\fR";
    text += (each.value != nullptr ? fmt::format(" \\fI{}\\fR\n", each.value) : "\n") + roff_line(each.help);
  }
  return text;
}

std::string page_name(const Command* command) {
  std::string name = typed_name(command);
  std::ranges::replace(name, ' ', '-');
  return name;
}

void write_page(const Path& directory, const Command* command, int section) {
  const Command& described = command != nullptr ? *command : overview();
  const std::string name = page_name(command);
  std::string title = name;
  std::ranges::transform(title, title.begin(), toupper);

  std::string text = fmt::format(".TH {} {} \"\" \"gitkv {}\"\n.nh\n.ad l\n", title, section, GITKV_VERSION);
  text += ".SH NAME\n" + roff_line(fmt::format("{} - {}", name, described.summary));
  text += ".SH SYNOPSIS\n" + roff_line(synopsis(command) + " [OPTIONS]");
  text += ".SH DESCRIPTION\n" + roff_line(fmt::format("{}.", described.summary)) + roff_details(described.details);
  if (command == nullptr) {
    text += ".SH COMMANDS\n";
    for (const Command& each : all_commands())
      text += fmt::format(".TP\n.BR gitkv\\-{} (1)\n{}", each.name, roff_line(each.summary));
  }
  text += ".SH OPTIONS\n" + roff_options(described.options) + roff_options(general_options(command));
  text += ".SH EXAMPLES\n.EX\n";
  for (const std::string_view example : described.examples) text += roff_line(example);
  text += command != nullptr ? ".EE\n.SH SEE ALSO\n.BR gitkv (1)\n"
                             : ".EE\n.SH SEE ALSO\n.BR mount.gitkv (8),\nand the manual in share/doc/gitkv.\n";

  const Path folder = directory / fmt::format("man{}", section);
  make_directories(folder);
  File(folder / fmt::format("{}.{}", name, section), O_WRONLY | O_CREAT | O_TRUNC).write(text);
}

}  // namespace

void write_man_pages(const Path& directory) {
  write_page(directory, nullptr, 1);
  for (const Command& command : all_commands()) write_page(directory, &command, 1);
  write_page(directory, &mount_helper(), 8);
}

}  // namespace gitkv::tools
