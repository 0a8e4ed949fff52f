#pragma once

namespace torchc {

// Runs `chore` once a few seconds have passed with no further request. The thread that waits for
// that moment ends with it, so an idle process has none. There is one chore, the same in every
// request.
void run_when_idle(void (*chore)()) noexcept;

// Call in a forked child, which lacks that thread.
void forget_idle_thread();

}  // namespace torchc
