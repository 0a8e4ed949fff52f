// The OpenMP runtime that LibTorch computes with. Conda's builds have LLVM's; wheels have GNU's.
#pragma once

namespace torchc::openmp {

// Call before fork, on the thread that forks. False if, in the child, that thread would wait for
// workers that are not there.
bool prepare_to_fork();

// Lends this thread's idle workers to other calling threads, where the runtime can do that cheaply.
void lend_team();

}  // namespace torchc::openmp
