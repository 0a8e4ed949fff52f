// The OpenMP runtime that LibTorch computes with. Conda's builds have LLVM's; wheels have GNU's.
#pragma once

#include <optional>

namespace torchc::openmp {

// Call once, before LibTorch uses it.
void start();

// Call before fork, on the thread that forks. False if, in the child, that thread would wait for
// workers that are not there.
bool prepare_to_fork();

// Lends this thread's idle workers to other calling threads, where the runtime can do that cheaply.
void lend_team();

// Whether the runtime has done with this thread, which is ending. Any use of it would then crash.
bool has_left_thread();

// Sets this thread's count, and with `is_exact` also stops the runtime from choosing a smaller one.
void set_count(int count, bool is_exact);

// Whether this thread is one of several in the host's own parallel region.
bool is_in_team();

// The largest team that this thread is sure to get.
int largest_sure_team();

// oneDNN divides its work by the size of the team that it asks for, and then waits for every
// member. While this lives, the thread asks for `count`, or for less if it might get less. With 0
// it starts from the thread's own setting.
class ExactTeam {
 public:
  explicit ExactTeam(int count);
  ExactTeam(const ExactTeam&) = delete;
  ExactTeam& operator=(const ExactTeam&) = delete;
  ~ExactTeam();

 private:
  std::optional<int> count_before_;
  int mkl_count_before_ = 0;
  bool was_dynamic_ = false;
};

}  // namespace torchc::openmp
