#pragma once

#include <cstdint>

namespace torchc {

// How many threads one operator may use, whichever thread calls it.
int64_t thread_count();
void set_thread_count(int64_t count);

// OpenMP keeps its count for each calling thread, so every call starts with this.
void apply_thread_count();

}  // namespace torchc
