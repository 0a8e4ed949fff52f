// What every load does around its reader, which takes a source and its detected format.
#pragma once

#include <ATen/ops/empty.h>

#include "io/format.h"
#include "io/storages.h"
#include "runtime/value.h"

namespace torchc::io {

// Runs `work`, and says in any error what was being done.
template <class Work>
auto explained(std::string_view doing, const Work& work) {
  try {
    return work();
  } catch (...) {
    const Error error = current_error();
    fail(error.kind(), "cannot {}: {}", doing, error.what());
  }
}

// However a bad file trips its reader, the fault is in the file: a value error.
template <class Read>
auto read_checked(const Source& source, const Read& read) {
  try {
    auto result = read(source, detect_format(source));
    source.require_unchanged();
    return result;
  } catch (...) {
    source.require_unchanged();
    const Error error = current_error();
    for (const ErrorKind blameless : {ErrorKind::Io, ErrorKind::OutOfMemory, ErrorKind::Unavailable,
                                      ErrorKind::NotImplemented}) {
      if (error.kind() == blameless) throw;
    }
    const bool is_explained = error.kind() == ErrorKind::Value;
    fail(ErrorKind::Value, "{}{}", is_explained ? "" : "it is corrupt: ", error.what());
  }
}

template <class Read>
auto read_file(const std::filesystem::path& path, const Read& read,
               Source::Access access = Source::Access::Read) {
  return explained(fmt::format("load '{}'", path.string()),
                   [&] { return read_checked(Source::open(path, access), read); });
}

template <class Read>
auto read_bytes(const Value& data, const Read& read) {
  at::Tensor held;
  if (data.is_tensor() && data.to_tensor().scalar_type() == at::kByte) {
    require_dense(data.to_tensor(), "the data", "a file");
    held = packed(data.to_tensor());
  } else if (data.kind() != Value::Kind::Bytes) {
    fail(ErrorKind::Type, "expected bytes or a uint8 tensor, but got {}", data.type_name());
  }
  const Source source = Source::over(held.defined() ? bytes_of(held) : data.to_string());
  return explained("load the bytes", [&] { return read_checked(source, read); });
}

// So that a missing GPU is not blamed on the file, nor found only after a long read.
inline at::Device usable(std::optional<at::Device> device) {
  return device ? at::empty({0}, at::dtype(at::kByte).device(*device)).device() : at::kCPU;
}

}  // namespace torchc::io
