#include "tensor/host_memory.h"

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <fmt/ranges.h>

#include <cstring>

#include "runtime/error.h"
#include "runtime/names.h"
#include "runtime/recording.h"
#include "runtime/storage_watch.h"
#include "tensor/properties.h"

namespace torchc::tensor {
namespace {

void check_layout(at::ScalarType dtype, at::IntArrayRef shape) {
  if (c10::isQIntType(dtype)) {
    fail(ErrorKind::Type, "{} has no meaning without a scale; use int_repr and quantize_per_tensor",
         name_of(dtype));
  }
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    fail(ErrorKind::Value, "the shape [{}] has a negative size", fmt::join(shape, ", "));
  }
}

void check_exact_size(size_t size, at::ScalarType dtype, at::IntArrayRef shape) {
  check_layout(dtype, shape);
  const size_t needed = at::detail::computeStorageNbytesContiguous(shape, c10::elementSize(dtype));
  if (size != needed) {
    fail(ErrorKind::Value, "the shape [{}] of {} takes {} bytes, but the buffer has {}",
         fmt::join(shape, ", "), name_of(dtype), needed, size);
  }
}

bool is_aligned(const void* data, at::ScalarType dtype) {
  return reinterpret_cast<uintptr_t>(data) % c10::elementSize(c10::toRealValueType(dtype)) == 0;
}

// Its bytes are its values, in row-major order.
bool is_plain(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.layout() == at::kStrided && tensor.is_contiguous() &&
         !tensor.is_conj() && !tensor.is_neg() && !tensor._is_zerotensor();
}

}  // namespace

at::Tensor copy_from_memory(std::span<const std::byte> memory, at::ScalarType dtype,
                            at::IntArrayRef shape, const Options& options) {
  recording::forbid("making a tensor from host data");
  check_exact_size(memory.size(), dtype, shape);
  if (options.layout.value_or(at::kStrided) != at::kStrided) {
    fail(ErrorKind::Value, "memory makes a strided tensor; convert it with to_sparse");
  }
  at::Tensor tensor = at::empty(shape, at::dtype(dtype).pinned_memory(options.pin_memory));
  auto* data = static_cast<std::byte*>(tensor.data_ptr());
  if (dtype == at::kBool) {
    // Kernels assume that true is 1.
    std::ranges::transform(memory, data,
                           [](std::byte byte) { return std::byte{byte != std::byte{0}}; });
  } else {
    std::ranges::copy(memory, data);
  }
  if (options.dtype || options.device) {
    tensor = tensor.to(options.device.value_or(at::kCPU), options.dtype.value_or(dtype));
  }
  return options.finish(std::move(tensor));
}

at::Tensor wrap_memory(std::span<std::byte> memory, at::ScalarType dtype, at::IntArrayRef shape,
                       std::optional<at::IntArrayRef> strides, std::shared_ptr<void> owner) {
  recording::forbid("making a tensor from host data");
  check_layout(dtype, shape);
  if (!is_aligned(memory.data(), dtype)) {
    fail(ErrorKind::Value, "the memory is not aligned for {}; copy it instead", name_of(dtype));
  }
  if (!strides) {
    check_exact_size(memory.size(), dtype, shape);
  } else if (strides->size() != shape.size() ||
             std::ranges::any_of(*strides, [](int64_t stride) { return stride < 0; })) {
    fail(ErrorKind::Value, "the shape [{}] needs {} strides that are not negative, not [{}]",
         fmt::join(shape, ", "), shape.size(), fmt::join(*strides, ", "));
  } else if (const size_t reach =
                 at::detail::computeStorageNbytes(shape, *strides, c10::elementSize(dtype));
             reach > memory.size()) {
    fail(ErrorKind::Value, "the strides reach {} bytes, but the buffer has {}", reach,
         memory.size());
  }
  return at::for_blob(memory.data(), shape)
      .strides(strides)
      .deleter([owner = std::move(owner)](void*) mutable { owner.reset(); })
      .options(at::dtype(dtype))
      .target_device(at::Device(at::kCPU))
      .make_tensor();
}

void* lend_memory(const at::Tensor& tensor) {
  if (tensor.layout() != at::kStrided || !tensor.has_storage() ||
      tensor.storage().data() == nullptr) {
    return nullptr;
  }
  recording::decline(
      "it takes a pointer to a tensor's data; torchc_tensor_describe gives the shape without one");
  note_lent(tensor.storage());
  return tensor.data_ptr();
}

void copy_to_memory(const at::Tensor& tensor, at::ScalarType dtype, std::span<std::byte> memory) {
  recording::forbid("reading a tensor on the host");
  check_exact_size(memory.size(), dtype, shape(tensor));
  if (memory.empty()) return;
  if (tensor.scalar_type() == dtype && is_plain(tensor)) {
    std::memmove(memory.data(), tensor.const_data_ptr(), memory.size());
    return;
  }
  // This is how hosts read a loss, and copy_ would cost ten times as much.
  if (tensor.numel() == 1 && tensor.scalar_type() == at::kFloat && dtype == at::kDouble &&
      is_plain(tensor)) {
    const double number = *tensor.const_data_ptr<float>();
    std::memcpy(memory.data(), &number, sizeof number);
    return;
  }
  const at::NoGradGuard no_grad;
  at::Tensor source = tensor.is_quantized() ? tensor.dequantize() : tensor;
  if (source.layout() != at::kStrided) source = source.to_dense();
  if (is_aligned(memory.data(), dtype)) {
    at::from_blob(memory.data(), source.sizes(), at::dtype(dtype)).copy_(source);
  } else {
    copy_to_memory(at::empty(source.sizes(), dtype).copy_(source), dtype, memory);
  }
}

}  // namespace torchc::tensor
