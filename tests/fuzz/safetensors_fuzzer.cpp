// A safetensors header and its JSON.
#include "exercise.h"
#include "io/safetensors.h"

using namespace torchc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return fuzz::exercise(data, size, [](const io::Source& source) {
    return Value::tuple(
        {io::read_safetensors(source, at::kCPU), io::read_safetensors_metadata(source)});
  });
}
