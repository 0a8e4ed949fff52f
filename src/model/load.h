// Loading whole models. docs/models.md has the rules.
#pragma once

#include "nn/module.h"

namespace torchc::model {

nn::ModulePtr load(std::string_view path, std::optional<at::Device> device = std::nullopt);
nn::ModulePtr load_bytes(const Value& data, std::optional<at::Device> device = std::nullopt);
nn::ModulePtr load_aoti(std::string_view path, std::optional<at::Device> device,
                        std::string_view name);

std::string signature(const nn::ModulePtr& module);

}  // namespace torchc::model
