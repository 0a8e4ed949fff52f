// Python's names for LibTorch's enums, without the `torch.`.
#pragma once

#include <c10/core/Layout.h>
#include <c10/core/MemoryFormat.h>
#include <c10/core/ScalarType.h>

#include <array>
#include <string>

namespace torchc {

inline std::string name_of(at::ScalarType dtype) {
  return std::string(c10::getDtypeNames(dtype).first);
}

inline std::string name_of(at::Layout layout) {
  constexpr std::array kNames = {"strided",    "sparse_coo", "sparse_csr", "_mkldnn",
                                 "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};
  return kNames.at(static_cast<size_t>(layout));
}

inline std::string name_of(at::MemoryFormat format) {
  constexpr std::array kNames = {"contiguous_format", "preserve_format", "channels_last",
                                 "channels_last_3d"};
  return kNames.at(static_cast<size_t>(format));
}

}  // namespace torchc
