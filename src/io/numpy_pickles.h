// Writes values that were numpy's as numpy pickles them.
#pragma once

#include "io/pickle_output.h"

namespace torchc::io {

void write_numpy_scalar(const Value& data, PickleOutput& output);
void write_numpy_array(const Value& data, PickleOutput& output);

}  // namespace torchc::io
