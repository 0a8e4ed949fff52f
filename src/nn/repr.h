#pragma once

#include "nn/module.h"
#include "print/spelling.h"

namespace torchc::nn {

// Python's `repr` of a module.
std::string repr(const ModulePtr& self, const std::optional<print::Spelling>& spelling = {});
std::string extra_repr(const ModulePtr& self, const std::optional<print::Spelling>& spelling = {});

// The options that a Recipe's `shown` lists.
std::string show_options(const Module& module, std::string_view shown,
                         const print::Spelling& spelling);

}  // namespace torchc::nn
