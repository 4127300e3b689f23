#include "engine/base/random.h"

#include <unistd.h>

#include <random>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {

std::string random_id() {
  std::string bytes(12, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) throw_system_error("cannot get random bytes");
  return to_hex(bytes);
}

Duration random_duration(Duration least, Duration most) {
  std::random_device device;
  return Duration(std::uniform_int_distribution(least.count(), most.count())(device));
}

}  // namespace gitkv
