#pragma once

#include "io/sink.h"
#include "runtime/value.h"

namespace torchc::io {

// torch.save's zip format, using only what torch.load allows with weights_only=True.
void write_torch_archive(const Value& data, const Sink& sink);

}  // namespace torchc::io
