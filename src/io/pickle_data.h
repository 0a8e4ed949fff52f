#pragma once

#include <unordered_map>

#include "io/limits.h"
#include "io/pickle.h"
#include "io/torch_tensors.h"

namespace torchc::io {

// The storage that each of a pickle's references stands for.
using Storages = std::unordered_map<const Pickle::Node*, TypedStorage>;

// The data in a pickle: Python's containers, and PyTorch's and numpy's tensors and types. Any other
// class or function is refused by name. numpy's arrays go to `device`.
Value data_of(const Pickle& pickle, const Storages& storages, at::Device device, Budget& budget);

}  // namespace torchc::io
