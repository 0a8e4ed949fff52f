#include "io/shard_index.h"

#include <algorithm>
#include <map>

#include "io/json.h"
#include "io/limits.h"

namespace torchc::io {
namespace {

namespace fs = std::filesystem;

Value parse_index(const Source& index) {
  if (index.size() > kMaxJsonBytes) {
    fail(ErrorKind::Value, "it is JSON of {} bytes; the limit is {}", index.size(), kMaxJsonBytes);
  }
  Value fields = parse_json(index.read(0, index.size()));
  const Value* weight_map = fields.is_dict() ? fields.find("weight_map") : nullptr;
  if (weight_map == nullptr || !weight_map->is_dict()) {
    fail(ErrorKind::Value, "it is JSON, but has no \"weight_map\" of tensors to their shards");
  }
  return fields;
}

// Only the name is judged. Links are followed, since model hubs' caches are made of them.
fs::path path_inside_folder(const std::string& tensor, const Value& shard) {
  if (!shard.is_string()) {
    fail(ErrorKind::Value, "the shard of '{}' is {}, not a file's name", tensor, shard.type_name());
  }
  const std::string& name = shard.to_string();
  const fs::path path = name.size() < PATH_MAX ? name : "";
  if (path.empty() || path.is_absolute() || name.find('\0') != std::string::npos ||
      std::find(path.begin(), path.end(), "..") != path.end()) {
    fail(ErrorKind::Value, "the shard '{:.200}' is not inside the index's folder", name.c_str());
  }
  return path.lexically_normal();
}

}  // namespace

Value read_sharded(const Source& index, const std::function<Value(const fs::path&)>& load_shard) {
  const Value weight_map = parse_index(index).at("weight_map");
  std::map<fs::path, Value> shards;
  std::vector<decltype(shards)::iterator> homes;
  for (const auto& [name, shard] : weight_map.entries()) {
    homes.push_back(shards.try_emplace(path_inside_folder(name.to_string(), shard)).first);
  }
  for (auto& [path, tensors] : shards) tensors = load_shard(path);

  Value::Entries all;
  for (const auto& entry : weight_map.entries()) {
    const auto& [path, tensors] = *homes[all.size()];
    const Value* tensor = tensors.is_dict() ? tensors.find(entry.first) : nullptr;
    if (tensor == nullptr) {
      fail(ErrorKind::Value, "the shard '{}' lacks '{}'", path.string(), entry.first.to_string());
    }
    all.emplace_back(entry.first, *tensor);
  }
  // Python's loaders take all that a shard holds, listed or not.
  for (const auto& [path, tensors] : shards) {
    for (const Value::Entry& entry : tensors.entries()) {
      if (weight_map.find(entry.first) == nullptr) all.push_back(entry);
    }
  }
  return Value::dict(std::move(all));
}

Value read_index_metadata(const Source& index) {
  const Value fields = parse_index(index);
  const Value* metadata = fields.find("metadata");
  return metadata != nullptr && metadata->is_dict() ? *metadata : Value::dict({});
}

}  // namespace torchc::io
