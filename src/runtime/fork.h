// A child has only the thread that forked, so a lock that another thread held stays held for ever.
// Fork therefore waits for a moment when no other thread is computing.
#pragma once

namespace torchc {

// Installs the fork handlers. Call once.
void watch_forks();

}  // namespace torchc
