#include "engine/react/resumption.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

// Each line is a word and its values, with spaces between.

namespace gitkv::react {

Resumption Resumption::load(const Path& path) {
  Resumption loaded;
  const std::string text = exists(path) ? File(path, O_RDONLY).read_rest() : "";
  const auto required = [&](const auto& parsed) {
    if (parsed) return *parsed;
    throw Error(Fault::damaged, printable(path.native()) +
                                    " is damaged; remove it, and choose with --since where "
                                    "triggers should start");
  };
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const auto uuid = [&] { return required(Uuid::parse(take_until(line, ' '))); };
    const auto revision = [&] { return Revision{required(parse_integer<uint64_t>(take_until(line, ' ')))}; };
    const std::string_view word = take_until(line, ' ');
    if (word == "target") {
      loaded.targets.push_back(uuid());
    } else if (word == "behind") {
      const Uuid key = uuid();
      loaded.triggers.behind[key] = revision();
    } else if (word == "day") {
      loaded.triggers.day = {required(parse_integer<int64_t>(line))};
    } else if (word == "store") {
      loaded.store_id = required(from_hex(line));
    } else {
      loaded.repaired = revision();
      loaded.triggers.through = revision();
      loaded.rules = line;
    }
  }
  return loaded;
}

void Resumption::save(const Path& path) const {
  std::string text = fmt::format("store {}\nday {}\n", to_hex(store_id), triggers.day.number);
  text += fmt::format("reached {} {} {}\n", repaired.number, triggers.through.number, rules);
  for (const auto& [uuid, done] : triggers.behind) text += fmt::format("behind {} {}\n", uuid.text(), done.number);
  for (const Uuid& uuid : targets) text += fmt::format("target {}\n", uuid.text());
  const Path next = Path(path) += ".new";
  const File file(next, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(text);
  file.sync();
  rename(next, path);
}

}  // namespace gitkv::react
