#pragma once

#include <string>

namespace gitkv {

/// An empty string with that capacity, and one of that many zeros. A large one gets huge pages, since faulting in the
/// usual ones takes longer than filling them.
std::string with_room(size_t capacity);
std::string zeroed(size_t size);
/// Grows `bytes` in the same way, ahead of need, and with some to spare for what follows a large addition.
void make_room(std::string& bytes, size_t more);

/// Gives free memory back to the system, after a large job: other threads' arenas can't use it.
void release_free_memory();

}  // namespace gitkv
