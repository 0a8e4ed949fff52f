// The tensors that PyTorch's pickles describe. Each function checks its arguments against the data.
#pragma once

#include "runtime/value.h"

namespace torchc::io {

struct TypedStorage {
  at::Storage storage;
  at::ScalarType dtype;
  int64_t offset = 0;  // only files from before PyTorch 0.4 have views of storages
};

// torch.FloatStorage for float32. Newer dtypes have no such class, and use the untyped one.
inline constexpr std::string_view kUntypedStorage = "torch.storage.UntypedStorage";
std::optional<std::string> storage_class(at::ScalarType dtype);
at::ScalarType dtype_of_storage_class(std::string_view name);

// `geometry` is the offset, the shape and the strides.
at::Tensor dense_tensor(const TypedStorage& typed, std::span<const Value, 3> geometry);
// `quantizer` is the scheme's name, the scale, the zero point and perhaps the axis.
at::Tensor quantized_tensor(const TypedStorage& typed, std::span<const Value, 3> geometry,
                            const Value::Items& quantizer);
// `parts` are the indices (two tensors if compressed), the values, the shape, and for COO perhaps
// whether it is coalesced.
at::Tensor sparse_tensor(at::Layout layout, const Value::Items& parts);

}  // namespace torchc::io
