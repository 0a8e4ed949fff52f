#pragma once

#include "io/zip_reader.h"
#include "nn/module.h"

namespace torchc::model {

// A module that runs an AOTInductor package's native code. `zip` is the file at `path`.
nn::ModulePtr read_compiled(std::string_view path, const io::ZipReader& zip, std::string_view name,
                            std::optional<at::Device> device);

}  // namespace torchc::model
