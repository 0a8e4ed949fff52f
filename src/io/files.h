// Loading and saving tensors and nested data. docs/files.md has the rules.
#pragma once

#include "runtime/value.h"

namespace torchc::io {

Value load(std::string_view path, std::optional<at::Device> device = std::nullopt);
Value load_mapped(std::string_view path);
Value load_bytes(const Value& data, std::optional<at::Device> device = std::nullopt);
Value load_metadata(std::string_view path);
std::string_view file_format(std::string_view path);

void save(const Value& data, std::string_view path,
          std::optional<std::string_view> format = std::nullopt);
void save_safetensors(const Value& tensors, std::string_view path,
                      const std::optional<Value>& metadata);
Value save_bytes(const Value& data, std::string_view format, const std::optional<Value>& metadata);

}  // namespace torchc::io
