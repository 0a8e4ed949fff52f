#include "io/storages.h"

#include <ATen/ATen.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/strides.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/limits.h"
#include "runtime/names.h"
#include "tuning/allocator.h"

namespace torchc::io {
namespace {

// On their way to another device, about this many bytes are on the CPU at once.
constexpr uint64_t kStagedBytes = 256 << 20;

at::Tensor new_bytes(const Block& block, at::Device device) {
  const auto size = static_cast<int64_t>(block.extent.size - block.header_size);
  const tuning::SystemHeap filled_once;
  return at::empty({size}, at::dtype(at::kByte).device(device));
}

std::span<char> memory_of(const at::Tensor& bytes) {
  return {static_cast<char*>(bytes.data_ptr()), bytes.nbytes()};
}

void make_native(const Block& block, std::span<char> memory) {
  // Kernels assume that true is 1.
  if (block.dtype == at::kBool) {
    for (char& byte : memory) byte = static_cast<char>(byte != 0);
  }
  if (!block.big_endian) return;
  const size_t width = c10::elementSize(block.dtype) / (c10::isComplexType(block.dtype) ? 2 : 1);
  for (size_t at = 0; at + width <= memory.size(); at += width) {
    std::ranges::reverse(memory.subspan(at, width));
  }
}

bool is_negative(int64_t number) { return number < 0; }

// Null unless the block's bytes can serve as they lie in the file.
at::Storage mapped_storage(const Source& source, const Block& block) {
  const uint64_t offset = block.extent.offset + block.header_size;
  const uint64_t size = block.extent.size - block.header_size;
  if (!source.mapping() || size == 0 || block.extent.deflated_size || block.extent.checksum ||
      block.big_endian || block.dtype == at::kBool || offset % c10::elementSize(block.dtype) != 0) {
    return {};
  }
  using Owner = std::shared_ptr<char>;
  at::DataPtr data(
      source.mapping().get() + offset, new Owner(source.mapping()),
      [](void* owner) { delete static_cast<Owner*>(owner); }, at::kCPU);
  return {at::Storage::use_byte_size_t(), size, std::move(data), c10::GetCPUAllocator(),
          /*resizable=*/true};
}

}  // namespace

std::vector<at::Storage> read_storages(const Source& source, std::span<const Block> blocks,
                                       at::Device device) {
  std::vector<at::Storage> storages;
  std::vector<size_t> unread;
  for (const Block& block : blocks) {
    source.require(block.extent.offset, block.extent.deflated_size.value_or(block.extent.size));
    storages.push_back(device.is_meta() ? new_bytes(block, device).storage()
                                        : mapped_storage(source, block));
    if (!storages.back()) unread.push_back(storages.size() - 1);
  }
  for (size_t done = 0; done < unread.size();) {
    std::vector<at::Tensor> staged;
    std::vector<Transfer> transfers;
    uint64_t staged_bytes = 0;
    for (const size_t place : std::span(unread).subspan(done)) {
      staged.push_back(new_bytes(blocks[place], at::kCPU));
      transfers.push_back({blocks[place].extent, memory_of(staged.back())});
      staged_bytes += blocks[place].extent.size;
      if (!device.is_cpu() && staged_bytes >= kStagedBytes) break;
    }
    read_all(source, transfers);
    for (const at::Tensor& bytes : staged) {
      const size_t place = unread[done++];
      make_native(blocks[place], memory_of(bytes));
      storages[place] = (device.is_cpu() ? bytes : bytes.to(device)).storage();
    }
  }
  return storages;
}

uint64_t byte_count(at::ScalarType dtype, at::IntArrayRef shape) {
  if (shape.size() > kMaxDimensions) {
    fail(ErrorKind::Value, "a tensor has {} dimensions; the limit is {}", shape.size(),
         kMaxDimensions);
  }
  // Strides must not overflow either, and they pass over a size of 0.
  auto span = static_cast<int64_t>(c10::elementSize(dtype));
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(span, std::max<int64_t>(size, 1), &span)) {
      fail(ErrorKind::Value, "no tensor can have the shape [{}]", fmt::join(shape, ", "));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : span;
}

at::Tensor view_of(const at::Storage& storage, at::ScalarType dtype, at::IntArrayRef shape,
                   at::OptionalIntArrayRef strides, int64_t offset) {
  if (c10::isQIntType(dtype)) fail(ErrorKind::Value, "a tensor of {} has no scale", name_of(dtype));
  const bool is_empty = byte_count(dtype, shape) == 0;
  const auto row_major = c10::contiguous_strides(shape);
  const at::IntArrayRef steps = strides.value_or(at::IntArrayRef(row_major));
  bool fits =
      steps.size() == shape.size() && offset >= 0 && std::ranges::none_of(steps, is_negative);
  int64_t last = offset;
  for (size_t i = 0; fits && !is_empty && i < shape.size(); ++i) {
    int64_t reach = 0;
    fits = !__builtin_mul_overflow(shape[i] - 1, steps[i], &reach) &&
           !__builtin_add_overflow(last, reach, &last);
  }
  const uint64_t elements = storage.nbytes() / c10::elementSize(dtype);
  if (!fits || (!is_empty && std::cmp_greater_equal(last, elements))) {
    fail(ErrorKind::Value,
         "a tensor of shape [{}], strides [{}] and offset {} reaches outside its {} elements",
         fmt::join(shape, ", "),
         fmt::join(steps.slice(0, std::min(steps.size(), kMaxDimensions)), ", "), offset, elements);
  }
  return at::empty({0}, at::dtype(dtype).device(storage.device()))
      .set_(storage, offset, shape, steps);
}

void require_dense(const at::Tensor& tensor, std::string_view name, std::string_view format) {
  if (tensor.is_meta()) fail(ErrorKind::Value, "{} is on the meta device, and has no data", name);
  if (tensor.layout() == at::kStrided && !tensor.is_nested()) return;
  fail(ErrorKind::Type, "{} is a {} tensor, and {} keeps only dense ones", name,
       tensor.is_nested() ? "nested" : name_of(tensor.layout()), format);
}

std::vector<NamedTensor> named_tensors(const Value& data, std::string_view format) {
  if (!data.is_dict()) {
    fail(ErrorKind::Type, "{} keeps a dict of tensors, not a {}", format, data.type_name());
  }
  std::vector<NamedTensor> tensors;
  for (const auto& [name, item] : data.entries()) {
    if (!name.is_string())
      fail(ErrorKind::Type, "a tensor's name is {}, not str", name.type_name());
    if (!item.is_tensor()) {
      fail(ErrorKind::Type,
           "'{}' is {}, and {} keeps only tensors; the torch format keeps any data",
           name.to_string(), item.type_name(), format);
    }
    require_dense(item.to_tensor(), fmt::format("'{}'", name.to_string()), format);
    tensors.emplace_back(name.to_string(), item.to_tensor());
  }
  return tensors;
}

at::Tensor packed(const at::Tensor& tensor) {
  const at::Tensor values = tensor.detach();
  if (values._is_zerotensor()) return at::zeros(values.sizes(), values.scalar_type());
  return values.cpu().resolve_conj().resolve_neg().contiguous();
}

std::string_view bytes_of(const at::Tensor& packed) {
  return {static_cast<const char*>(packed.const_data_ptr()), packed.nbytes()};
}

}  // namespace torchc::io
