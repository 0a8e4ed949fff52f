#pragma once

#include <cstdint>

#include "runtime/openmp.h"

namespace torchc {

// How many threads one operator may use, whichever thread calls it.
int64_t thread_count();
void set_thread_count(int64_t count);

// LibTorch also computes on threads of its own, such as for TorchScript's fork. Call once, so that
// these too get the teams that they ask for.
void watch_libtorch_threads();

// False in the late destructors of a thread that is ending.
bool can_thread_compute();

// OpenMP keeps its settings, and a team of workers, for each calling thread. So every call has one
// of these, which applies the thread count and afterwards lets other callers have the workers.
class TeamGuard {
 public:
  TeamGuard();
  TeamGuard(const TeamGuard&) = delete;
  TeamGuard& operator=(const TeamGuard&) = delete;
  ~TeamGuard();

 private:
  openmp::ExactTeam team_;
};

// For the thread that forked, in the child. Without `team_allowed` it computes alone from then on.
void restart_threads(int default_count, bool team_allowed);

}  // namespace torchc
