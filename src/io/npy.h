// numpy's .npy files, and .npz archives of them.
#pragma once

#include "io/sink.h"
#include "io/zip_reader.h"
#include "runtime/value.h"

namespace torchc::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kNpyExtension = ".npy";

Value read_npy(const Source& source, at::Device device);
Value read_npz(const ZipReader& zip, at::Device device);

void write_npy(const Value& tensor, const Sink& sink);
void write_npz(const Value& tensors, const Sink& sink);

}  // namespace torchc::io
