// The objects that LibTorch made while it loaded are destroyed at exit, just after this library is
// finalized. Until then every call works. They are destroyed only if no other thread is using them.
#pragma once

namespace torchc {

// Call once, before LibTorch is first used.
void watch_exit();

}  // namespace torchc
