// A host with a garbage collector can free tensors while an allocation waits, so that no part of a
// call has to run a second time.
#pragma once

#include <memory>

namespace torchc {

class Callback;

// Null removes it.
void set_out_of_memory_handler(std::shared_ptr<Callback> handler);

// Call after an allocation has failed, holding no lock. Returns whether to try once more.
bool ask_host_for_memory() noexcept;

}  // namespace torchc
