// What torch.save writes.
#pragma once

#include "io/zip_reader.h"
#include "runtime/value.h"

namespace torchc::io {

inline constexpr std::string_view kTorchPickle = "data.pkl";

Value read_torch_archive(const ZipReader& zip, at::Device device);
// The default before PyTorch 1.6.
Value read_torch_legacy(const Source& source, at::Device device);

}  // namespace torchc::io
