#include "engine/local/notes.h"

#include "engine/base/text.h"

namespace gitkv::local {

std::optional<std::string> Notes::get(std::string_view name) {
  return texts_.get(std::string(name), [&] {
    Database::Rows rows = database_.query("SELECT text FROM notes WHERE name = ?", name);
    return rows.next() ? std::string(rows.bytes(0)) : std::optional<std::string>();
  });
}

void Notes::set(std::string_view name, const std::optional<std::string>& text) {
  if (get(name) == text) return;
  text ? database_.execute("REPLACE INTO notes VALUES (?, ?)", name, *text)
       : database_.execute("DELETE FROM notes WHERE name = ?", name);
  texts_.forget(std::string(name));
  positions_.forget(std::string(name));
}

int64_t Notes::number(std::string_view name) { return parse_integer<int64_t>(get(name).value_or("")).value_or(0); }

std::optional<log::Position> Notes::position(std::string_view name) {
  return positions_.get(std::string(name), [&]() -> std::optional<log::Position> {
    const std::optional<std::string> note = get(name);
    if (!note) return std::nullopt;
    std::string_view head = *note;
    const ObjectId commit = ObjectId::from_hex(take_until(head, ' ')).value_or(ObjectId());
    return log::Position{commit, log::decode_head(head)};
  });
}

void Notes::set_position(std::string_view name, const log::Position& position) {
  set(name, position.commit.hex() + " " + log::encode_head(position.head));
}

}  // namespace gitkv::local
