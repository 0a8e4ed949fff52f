#pragma once

#include "io/zip_reader.h"
#include "nn/module.h"

namespace torchc::model {

// A module that runs what torch.export.save wrote.
nn::ModulePtr read_exported(const io::ZipReader& zip, at::Device device);

}  // namespace torchc::model
