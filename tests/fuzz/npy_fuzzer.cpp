// An .npy header, and arrays of numbers, strings and objects.
#include "exercise.h"
#include "io/npy.h"

using namespace torchc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return fuzz::exercise(data, size,
                        [](const io::Source& source) { return io::read_npy(source, at::kCPU); });
}
