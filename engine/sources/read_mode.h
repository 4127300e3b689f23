#pragma once

namespace gitkv {

/// When the next source is asked.
enum class ReadMode {
  hedged,  ///< Once the one before is late or has failed.
  race,    ///< At once.
};

}  // namespace gitkv
