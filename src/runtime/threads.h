#pragma once

#include <cstdint>

namespace torchc {

// How many threads one operator may use, whichever thread calls it.
int64_t thread_count();
void set_thread_count(int64_t count);

// OpenMP keeps its count for each calling thread, so every call starts with this.
void apply_thread_count();

// OpenMP also keeps a team of workers for each calling thread, so every call ends with this.
void share_team();

// For the thread that forked, in the child. Without `team_allowed` it computes alone from then on.
void restart_threads(int default_count, bool team_allowed);

}  // namespace torchc
