#include "engine/record/record.h"

namespace gitkv {

void Edit::set_value(const Bytes& bytes) {
  content = {Value::of(*bytes), *bytes, bytes};
  change.value = content->value;
}

Edit Edit::put(Key key, std::string_view bytes) {
  check_value_size(bytes.size());
  Edit edit{Change(std::move(key)), Content{Value::of(bytes), bytes}};
  edit.change.kind = Kind::file;
  edit.change.value = edit.content->value;
  edit.change.mtime = wall_time();
  return edit;
}

}  // namespace gitkv
