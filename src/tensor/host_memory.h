#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "runtime/options.h"

namespace torchc::tensor {

at::Tensor copy_from_memory(std::span<const std::byte> memory, at::ScalarType dtype,
                            at::IntArrayRef shape, const Options& options);

// `owner` is dropped when the last tensor over the memory goes.
at::Tensor wrap_memory(std::span<std::byte> memory, at::ScalarType dtype, at::IntArrayRef shape,
                       std::optional<at::IntArrayRef> strides, std::shared_ptr<void> owner);

void copy_to_memory(const at::Tensor& tensor, at::ScalarType dtype, std::span<std::byte> memory);

// The first element, which the host may read and write from now on. Null if there is none.
void* lend_memory(const at::Tensor& tensor);

}  // namespace torchc::tensor
