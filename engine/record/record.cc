#include "engine/record/record.h"

namespace gitkv {

Edit Edit::put(Key key, std::string_view bytes) {
  Edit edit{Change(std::move(key)), Content{Value::of(bytes), bytes}};
  edit.change.kind = Kind::file;
  edit.change.value = edit.content->value;
  edit.change.mtime = wall_time();
  return edit;
}

}  // namespace gitkv
