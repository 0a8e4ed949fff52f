// Telling the format, the zip directory, and the torch.save and .npz archives in it.
#include "exercise.h"
#include "io/files.h"

using namespace torchc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return fuzz::exercise(data, size, [](const io::Source& source) {
    return io::load_bytes(Value::bytes(source.read(0, source.size())));
  });
}
