#pragma once

#include <ATen/core/Tensor.h>

#include "print/options.h"
#include "print/spelling.h"

namespace torchc::print {

// The bracketed elements of a strided tensor, for text that starts `indent` columns in. Only the
// elements shown are read.
std::string elements_text(const at::Tensor& tensor, int64_t indent, const PrintOptions& options,
                          const Spelling& spelling);

}  // namespace torchc::print
