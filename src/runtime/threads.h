#pragma once

#include <atomic>
#include <cstdint>

namespace torchc {

// How many threads one operator may use, whichever thread calls it.
int64_t thread_count();
void set_thread_count(int64_t count);

// What the two functions below use. They are inline since they nearly always have nothing to do.
namespace team {
inline std::atomic<int> requested = 0;  // 0: LibTorch's default
inline constinit thread_local int applied = 0;
inline constinit thread_local bool is_resident = false;
void resize();
void share();
}  // namespace team

// OpenMP keeps its count for each calling thread, so every call starts with this.
inline void apply_thread_count() {
  if (team::requested.load(std::memory_order_relaxed) != team::applied) team::resize();
}

// OpenMP also keeps a team of workers for each calling thread, so every call ends with this.
inline void share_team() {
  if (!team::is_resident) team::share();
}

// For the thread that forked, in the child. Without `team_allowed` it computes alone from then on.
void restart_threads(int default_count, bool team_allowed);

}  // namespace torchc
