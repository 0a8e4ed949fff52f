// From a file's bytes to tensors and back, for every format.
#pragma once

#include "io/extent.h"
#include "runtime/value.h"

namespace torchc::io {

// The elements of one storage.
struct Block {
  Extent extent;
  at::ScalarType dtype = at::kByte;
  bool big_endian = false;
  uint64_t header_size = 0;  // bytes of the extent that come before them
};

// One storage for each block. Nothing is read for the meta device.
std::vector<at::Storage> read_storages(const Source& source, std::span<const Block> blocks,
                                       at::Device device);

// The bytes that a dense tensor takes. Fails on a shape that no tensor can have.
uint64_t byte_count(at::ScalarType dtype, at::IntArrayRef shape);

// A tensor over `storage`, by default row-major. Fails if it would reach outside.
at::Tensor view_of(const at::Storage& storage, at::ScalarType dtype, at::IntArrayRef shape,
                   at::OptionalIntArrayRef strides = std::nullopt, int64_t offset = 0);

// Fails unless formats that keep only dense values can keep this tensor.
void require_dense(const at::Tensor& tensor, std::string_view name, std::string_view format);

// The entries of a dict of dense tensors, which is all that `format` can keep.
using NamedTensor = std::pair<std::string_view, at::Tensor>;
std::vector<NamedTensor> named_tensors(const Value& data, std::string_view format);

// The same values, row-major on the CPU. It copies only if it must.
at::Tensor packed(const at::Tensor& tensor);
std::string_view bytes_of(const at::Tensor& packed);

}  // namespace torchc::io
