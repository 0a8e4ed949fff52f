// LibTorch makes static and thread_local objects on first use, and C++ destroys the newest first.
// So they would die before the host's older exit handlers and thread destructors, and under other
// threads' calls. No handler of ours can be sure to come earlier, so we take the registrations.
#pragma once

namespace torchc {

// From now on, in this library and those that it needs, a new static object is never destroyed, and
// a new thread_local one outlives the host's.
void extend_lifetimes();

}  // namespace torchc
