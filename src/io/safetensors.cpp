#include "io/safetensors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/json.h"
#include "io/limits.h"
#include "io/origins.h"
#include "io/storages.h"
#include "runtime/names.h"

namespace torchc::io {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr uint64_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kAlignment = 64;  // of the data, so that vector loads from a mapping are whole

struct Dtype {
  std::string_view name;
  at::ScalarType type;
};

constexpr auto kDtypes = std::to_array<Dtype>({
    {"BOOL", at::kBool},
    {"U8", at::kByte},
    {"I8", at::kChar},
    {"U16", at::kUInt16},
    {"I16", at::kShort},
    {"U32", at::kUInt32},
    {"I32", at::kInt},
    {"U64", at::kUInt64},
    {"I64", at::kLong},
    {"F16", at::kHalf},
    {"BF16", at::kBFloat16},
    {"F32", at::kFloat},
    {"F64", at::kDouble},
    {"C64", at::kComplexFloat},
    {"F8_E5M2", at::kFloat8_e5m2},
    {"F8_E4M3", at::kFloat8_e4m3fn},
    {"F8_E5M2FNUZ", at::kFloat8_e5m2fnuz},
    {"F8_E4M3FNUZ", at::kFloat8_e4m3fnuz},
    {"F8_E8M0", at::kFloat8_e8m0fnu},
    // The format counts its 4-bit numbers, and PyTorch their pairs.
    {"F4", at::kFloat4_e2m1fn_x2},
});

struct Header {
  Value fields;
  uint64_t data_offset;
};

Header read_header(const Source& source) {
  const auto length = source.read_as<uint64_t>(0);
  if (length > kMaxJsonBytes) {
    fail(ErrorKind::Value, "its header claims {} bytes; the limit is {}", length, kMaxJsonBytes);
  }
  return {parse_json(source.read(kLengthBytes, length)), kLengthBytes + length};
}

struct Described {
  Block block;
  std::vector<int64_t> shape;
};

Described describe(const Value& fields, uint64_t data_offset) {
  const std::string& dtype_name = fields.at("dtype").to_string();
  const auto* dtype = std::ranges::find(kDtypes, dtype_name, &Dtype::name);
  if (dtype == kDtypes.end()) fail(ErrorKind::Value, "PyTorch has no dtype {:.40}", dtype_name);
  std::vector<int64_t> shape = fields.at("shape").to_ints();
  if (dtype->type == at::kFloat4_e2m1fn_x2) {
    if (shape.empty() || shape.back() % 2 != 0)
      fail(ErrorKind::Value, "F4 needs an even last size");
    shape.back() /= 2;
  }
  const uint64_t size = byte_count(dtype->type, shape);
  const std::vector<int64_t> range = fields.at("data_offsets").to_ints();
  if (range.size() != 2 || range[0] < 0 || range[1] < range[0] ||
      std::cmp_not_equal(range[1] - range[0], size)) {
    fail(ErrorKind::Value, "its data_offsets do not span the {} bytes of its shape", size);
  }
  return {{{data_offset + range[0], size}, dtype->type}, std::move(shape)};
}

// The format allows no gaps and no overlaps, so the tensors take no more memory than the file.
void require_tiling(std::vector<Block> blocks, uint64_t start, const Source& source) {
  std::ranges::sort(blocks, {}, [](const Block& block) {
    return std::pair(block.extent.offset, block.extent.size);
  });
  for (const Block& block : blocks) {
    if (block.extent.offset != start) {
      fail(ErrorKind::Value, "its tensors overlap or leave a gap at offset {}", start);
    }
    source.require(start, block.extent.size);
    start += block.extent.size;
  }
  if (start != source.size()) {
    fail(ErrorKind::Value, "it has {} stray bytes after its last tensor", source.size() - start);
  }
}

std::string metadata_field(const Value& metadata) {
  std::vector<std::string> fields;
  for (const auto& [key, text] : metadata.entries()) {
    if (!key.is_string() || !text.is_string()) {
      fail(ErrorKind::Type, "metadata maps strings to strings, not {} to {}", key.type_name(),
           text.type_name());
    }
    fields.push_back(json_string(key.to_string()) + ':' + json_string(text.to_string()));
  }
  return fmt::format(R"("{}":{{{}}})", kMetadataKey, fmt::join(fields, ","));
}

std::string tensor_field(std::string_view name, const at::Tensor& tensor, uint64_t offset) {
  if (name == kMetadataKey) fail(ErrorKind::Value, "the name {} is reserved", kMetadataKey);
  const auto* dtype = std::ranges::find(kDtypes, tensor.scalar_type(), &Dtype::type);
  if (dtype == kDtypes.end()) {
    fail(ErrorKind::Type, "'{}' is {}, which safetensors lacks; the torch format has it", name,
         name_of(tensor.scalar_type()));
  }
  std::vector<int64_t> shape = tensor.sizes().vec();
  if (dtype->type == at::kFloat4_e2m1fn_x2) {
    if (shape.empty()) fail(ErrorKind::Value, "'{}' is a pair of float4, and needs a shape", name);
    shape.back() *= 2;
  }
  return fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                     json_string(name), dtype->name, fmt::join(shape, ","), offset,
                     offset + tensor.nbytes());
}

}  // namespace

Value read_safetensors(const Source& source, at::Device device) {
  const Header header = read_header(source);
  Value::Entries tensors;
  std::vector<Block> blocks;
  std::vector<std::vector<int64_t>> shapes;
  for (const auto& [name, fields] : header.fields.entries()) {
    if (name == kMetadataKey) continue;
    try {
      auto [block, shape] = describe(fields, header.data_offset);
      blocks.push_back(block);
      shapes.push_back(std::move(shape));
    } catch (const Error& error) {
      fail(ErrorKind::Value, "the tensor '{}' is malformed: {}", name.to_string(), error.what());
    }
    tensors.emplace_back(name, Value());
  }
  require_tiling(blocks, header.data_offset, source);
  const std::vector<at::Storage> storages = read_storages(source, blocks, device);
  for (size_t i = 0; i < tensors.size(); ++i) {
    tensors[i].second = view_of(storages[i], blocks[i].dtype, shapes[i]);
  }
  const Value* metadata = header.fields.find(kMetadataKey);
  const Value all = Value::dict(std::move(tensors));
  return metadata == nullptr ? all : origin::mark(all, origin::kDict, {{"metadata", *metadata}});
}

Value read_safetensors_metadata(const Source& source) {
  const Header header = read_header(source);
  const Value* metadata = header.fields.find(kMetadataKey);
  return metadata == nullptr || metadata->is_none() ? Value::dict({})
                                                    : Value::dict(metadata->entries());
}

void write_safetensors(const Value& tensors, const Value& metadata, const Sink& sink) {
  const std::vector<NamedTensor> entries = named_tensors(tensors, "safetensors");
  std::vector<const NamedTensor*> layout;
  layout.reserve(entries.size());
  for (const NamedTensor& entry : entries) layout.push_back(&entry);
  // With the widest elements first, each tensor is aligned for readers that map the file.
  std::ranges::stable_sort(layout, std::greater(),
                           [](const NamedTensor* entry) { return entry->second.element_size(); });

  std::vector<std::string> fields(entries.size());
  uint64_t offset = 0;
  for (const NamedTensor* entry : layout) {
    const at::Tensor& tensor = entry->second;
    fields[entry - entries.data()] = tensor_field(entry->first, tensor, offset);
    offset += tensor.nbytes();
  }
  const Value strings = metadata.is_none() ? origin::detail(tensors, "metadata") : metadata;
  if (!strings.is_none()) fields.insert(fields.begin(), metadata_field(strings));
  std::string json = fmt::format("{{{}}}", fmt::join(fields, ","));
  json.append(-(kLengthBytes + json.size()) % kAlignment, ' ');
  if (json.size() > kMaxJsonBytes) {
    fail(ErrorKind::Value, "its header needs {} bytes; the limit is {}", json.size(),
         kMaxJsonBytes);
  }

  std::string length;
  append_plain<uint64_t>(length, json.size());
  sink(length + json);
  for (const NamedTensor* entry : layout) sink(bytes_of(packed(entry->second)));
}

}  // namespace torchc::io
