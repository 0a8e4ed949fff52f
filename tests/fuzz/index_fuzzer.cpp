// An index of shards, none of which may lie outside its folder.
#include "exercise.h"
#include "io/shard_index.h"

using namespace torchc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return fuzz::exercise(data, size, [](const io::Source& source) {
    return io::read_sharded(source, [](const std::filesystem::path& shard) {
      const std::string path = ("/top/folder" / shard).lexically_normal();
      if (!path.starts_with("/top/folder/")) std::abort();
      return Value::dict({{"a", 1}, {"b", 2}});
    });
  });
}
