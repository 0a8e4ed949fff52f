#include "io/torch_reader.h"

#include "io/pickle_data.h"
#include "io/storages.h"

namespace torchc::io {
namespace {

using Node = Pickle::Node;

// A persistent id: ("storage", class, key, device, element count), and in the legacy format
// perhaps (key, offset, count) of a view.
struct Reference {
  const Node* node;
  std::string_view key;
  at::ScalarType dtype;
  bool is_untyped;
  uint64_t size;
  int64_t offset;
};

std::vector<Reference> references_in(const Pickle& pickle) {
  constexpr size_t kMaxKeyBytes = 1000;
  std::vector<Reference> references;
  for (const Node& node : pickle.nodes()) {
    if (node.kind != Node::Kind::Reference) continue;
    const Node& id = *node.arguments;
    if (id[0].value != "storage") continue;
    const std::string& key = id[2].value.to_string();
    if (key.size() > kMaxKeyBytes)
      fail(ErrorKind::Value, "it is corrupt: a storage's key is endless");
    const at::ScalarType dtype = dtype_of_storage_class(id[1].global());
    const bool is_view = id.items.size() > 5 && id[5].kind == Node::Kind::Tuple;
    references.push_back({&node, key, dtype, id[1].global() == kUntypedStorage,
                          byte_count(dtype, {id[4].value.to_int()}),
                          is_view ? id[5][1].value.to_int() : 0});
  }
  return references;
}

// Reads each storage once, however many tensors view it.
Value read_data(const Source& source, const Pickle& pickle, std::span<const Reference> references,
                c10::function_ref<Block(const Reference&)> locate, at::Device device) {
  std::unordered_map<std::string_view, size_t> positions;
  std::vector<Block> blocks;
  for (const Reference& reference : references) {
    const auto [position, is_new] = positions.emplace(reference.key, blocks.size());
    if (is_new) blocks.push_back(locate(reference));
    const Block& block = blocks[position->second];
    if (block.extent.size < reference.size) {
      fail(ErrorKind::Value, "it is corrupt: the storage '{}' has {} bytes, not {}", reference.key,
           block.extent.size, reference.size);
    }
  }
  const std::vector<at::Storage> read = read_storages(source, blocks, device);
  Storages storages;
  for (const Reference& reference : references) {
    storages.emplace(reference.node, TypedStorage{read[positions[reference.key]], reference.dtype,
                                                  reference.offset});
  }
  Budget budget(pickle.size());
  return data_of(pickle, storages, device, budget);
}

}  // namespace

Value read_torch_archive(const ZipReader& zip, at::Device device) {
  const std::string folder = zip.folder_with(kTorchPickle).value_or("");
  const Pickle pickle(Source::over(zip.read(folder + std::string(kTorchPickle))));
  const std::string byte_order = folder + "byteorder";
  const bool big_endian = zip.find(byte_order) != nullptr && zip.read(byte_order) == "big";
  const auto locate = [&](const Reference& reference) {
    if (big_endian && reference.is_untyped) {
      fail(ErrorKind::Value, "it is big-endian, and does not say how wide some elements are");
    }
    Extent extent = zip.at(fmt::format("{}data/{}", folder, reference.key));
    // torch.load does not check these either. Writing through its shared mapping leaves them stale,
    // and zlib takes longer to compute one than the data takes to read.
    if (!extent.deflated_size) extent.checksum.reset();
    return Block{extent, reference.dtype, big_endian};
  };
  return read_data(zip.source(), pickle, references_in(pickle), locate, device);
}

// Five pickles: a magic number, a version, facts about the machine, the data, and the keys of the
// storages. Then, for each key, an element count and the elements, always little-endian.
Value read_torch_legacy(const Source& source, at::Device device) {
  uint64_t offset = 0;
  for (int skipped = 0; skipped < 3; ++skipped) offset += Pickle(source, offset).size();
  const Pickle pickle(source, offset);
  offset += pickle.size();
  const Pickle keys(source, offset);
  offset += keys.size();

  const std::vector<Reference> references = references_in(pickle);
  std::unordered_map<std::string_view, at::ScalarType> dtypes;
  for (const Reference& reference : references) dtypes.emplace(reference.key, reference.dtype);
  std::unordered_map<std::string_view, Block> blocks;
  for (const Node* key : keys.root().items) {
    const auto dtype = dtypes.find(key->value.to_string());
    if (dtype == dtypes.end()) fail(ErrorKind::Value, "it is corrupt: it lists an unused storage");
    const uint64_t size = byte_count(dtype->second, {source.read_as<int64_t>(offset)});
    offset += sizeof(int64_t);
    source.require(offset, size);
    blocks[dtype->first] = {{offset, size}, dtype->second};
    offset += size;
  }
  const auto locate = [&](const Reference& reference) {
    const auto found = blocks.find(reference.key);
    if (found == blocks.end()) fail(ErrorKind::Value, "its storage '{}' is missing", reference.key);
    return found->second;
  };
  return read_data(source, pickle, references, locate, device);
}

}  // namespace torchc::io
