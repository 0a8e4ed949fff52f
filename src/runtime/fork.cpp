#include "runtime/fork.h"

#include <ATen/Parallel.h>
#include <pthread.h>

#include "runtime/gate.h"
#include "runtime/idle.h"
#include "runtime/openmp.h"
#include "runtime/threads.h"

namespace torchc {
namespace {

// Only the thread that has closed the gate uses these two.
bool was_quiet = false;
bool team_allowed = false;

int default_count = 1;

void before_fork() {
  was_quiet = gate::close_for_fork();
  team_allowed = openmp::prepare_to_fork();
}

void in_child() {
  restart_threads(default_count, team_allowed);
  forget_idle_thread();
  gate::reopen_in_child(was_quiet);
}

}  // namespace

void watch_forks() {
  // OpenMP has started by now, so its own handler, which locks out running calls, comes after ours.
  default_count = at::get_num_threads();
  if (pthread_atfork(before_fork, gate::reopen, in_child) != 0) throw std::bad_alloc();
}

}  // namespace torchc
