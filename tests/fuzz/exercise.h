#pragma once

#include <functional>

#include "io/source.h"
#include "runtime/value.h"

namespace torchc::fuzz {

// A reader may refuse its input with one of our errors or LibTorch's; any other exception is a
// finding. The tensors that it gives must be readable, and its data must survive a save.
int exercise(const uint8_t* data, size_t size, const std::function<Value(const io::Source&)>& read);

}  // namespace torchc::fuzz
