// A child has only the thread that forked, so a lock that another thread held stays held for ever.
// Fork therefore waits for a moment when no other thread is inside the library.
#pragma once

#include <c10/util/FunctionRef.h>

#include "runtime/striped.h"

namespace torchc {

// Installs the fork handlers. Call once.
void watch_forks();

// Does `work` only if no other thread is inside the library, and keeps them out meanwhile.
void run_if_alone(c10::function_ref<void()> work);

// Marks this thread as inside the library. It nests, and waits while another thread forks. It
// throws in a child that was forked while some call would not end.
class InsideLibrary {
 public:
  InsideLibrary();
  InsideLibrary(const InsideLibrary&) = delete;
  InsideLibrary& operator=(const InsideLibrary&) = delete;
  ~InsideLibrary();

 private:
  Stripe stripe_ = Stripe::own();
};

}  // namespace torchc
