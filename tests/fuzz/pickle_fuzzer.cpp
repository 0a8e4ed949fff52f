// Pickles and the tensors in them, through the legacy format, which has no checksums.
#include "exercise.h"
#include "io/torch_reader.h"

using namespace torchc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return fuzz::exercise(
      data, size, [](const io::Source& source) { return io::read_torch_legacy(source, at::kCPU); });
}
