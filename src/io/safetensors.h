#pragma once

#include "io/sink.h"
#include "io/source.h"
#include "runtime/value.h"

namespace torchc::io {

Value read_safetensors(const Source& source, at::Device device);
Value read_safetensors_metadata(const Source& source);

// `metadata` is None, or a dict of strings.
void write_safetensors(const Value& tensors, const Value& metadata, const Sink& sink);

}  // namespace torchc::io
