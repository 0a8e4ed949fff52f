#pragma once

#include "io/source.h"
#include "nn/module.h"

namespace torchc::model {

// A module that runs what torch.jit.save wrote.
nn::ModulePtr read_scripted(const io::Source& source, at::Device device);

}  // namespace torchc::model
