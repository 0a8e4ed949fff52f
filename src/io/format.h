#pragma once

#include "io/zip_reader.h"

namespace torchc::io {

enum class Format : uint8_t {
  Torch,
  TorchLegacy,
  Safetensors,
  ShardIndex,
  Npy,
  Npz,
  TorchScript,
  Pt2,  // an exported program or an AOTInductor package
};

struct Detected {
  Format format;
  std::optional<ZipReader> zip;  // if the format is an archive
};

// Goes by the content alone. For anything else it fails, naming what the bytes seem to be.
Detected detect_format(const Source& source);

std::string_view format_name(Format format);

}  // namespace torchc::io
