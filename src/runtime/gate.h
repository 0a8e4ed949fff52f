// Every use of LibTorch is counted here, so that fork and exit can wait for a moment when no other
// thread is in the middle of one, and keep the others out from then on.
#pragma once

#include <c10/util/FunctionRef.h>

#include <cstdint>

namespace torchc {

// Marks this thread as inside the library. It nests, and waits while another thread forks. It
// throws where LibTorch cannot be used: in a child that was forked while some call would not end,
// and at the very end of the process.
class InsideLibrary {
 public:
  InsideLibrary();
  InsideLibrary(const InsideLibrary&) = delete;
  InsideLibrary& operator=(const InsideLibrary&) = delete;
  ~InsideLibrary();

 private:
  int64_t counted_ = 0;
};

// Marks this thread as running the host's callback. That may wait for the thread that forks, as for
// an interpreter's lock, so a fork does not wait for it.
class InsideCallback {
 public:
  InsideCallback() noexcept;
  InsideCallback(const InsideCallback&) = delete;
  InsideCallback& operator=(const InsideCallback&) = delete;
  ~InsideCallback();

 private:
  int paused_depth_ = 0;
};

// Goes with any lock that is held while a callback runs. A child would inherit it locked.
class LockedAcrossCallbacks {
 public:
  LockedAcrossCallbacks() noexcept;
  LockedAcrossCallbacks(const LockedAcrossCallbacks&) = delete;
  LockedAcrossCallbacks& operator=(const LockedAcrossCallbacks&) = delete;
  ~LockedAcrossCallbacks();
};

// For work that can neither fail nor wait, such as destroying a tensor. Once the process is about
// to destroy LibTorch, it does nothing and gives false.
bool run_unless_exiting(c10::function_ref<void()> work) noexcept;

// LibTorch's thread_local objects die before some of the host's thread destructors run. Work that
// these ask for must be done on a new thread.
void mark_thread_ended() noexcept;
bool has_thread_ended() noexcept;

// Does `work` only if no other thread is inside the library, and keeps them out meanwhile.
void run_if_alone(c10::function_ref<void()> work);

namespace gate {

// False if another thread may still hold a lock. One of the next two must follow.
bool close_for_fork();
void reopen();
void reopen_in_child(bool is_usable);

// For good. False if other threads are still using LibTorch.
bool close_for_exit();

}  // namespace gate
}  // namespace torchc
