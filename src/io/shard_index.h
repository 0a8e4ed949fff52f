// The JSON file that lists the shards of a checkpoint, such as model.safetensors.index.json.
#pragma once

#include <filesystem>
#include <functional>

#include "io/source.h"
#include "runtime/value.h"

namespace torchc::io {

// All the shards' tensors in one dict. `load_shard` gets a path inside the index's folder.
Value read_sharded(const Source& index,
                   const std::function<Value(const std::filesystem::path&)>& load_shard);
Value read_index_metadata(const Source& index);

}  // namespace torchc::io
