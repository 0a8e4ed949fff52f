#include "io/files.h"

#include "io/safetensors.h"

namespace torchc::io {

Value load(std::string_view path, std::optional<at::Device> device) {
  return read_safetensors(Source::open(path), device.value_or(at::kCPU));
}

Value load_bytes(const Value& data, std::optional<at::Device> device) {
  return read_safetensors(Source::over(data.to_string()), device.value_or(at::kCPU));
}

Value load_metadata(std::string_view path) { return read_safetensors_metadata(Source::open(path)); }

void save(const Value& data, std::string_view path, std::optional<std::string_view> format) {
  if (format ? format != "safetensors" : !path.ends_with(".safetensors")) {
    fail(ErrorKind::NotImplemented, "only safetensors can be saved");
  }
  save_safetensors(data, path, std::nullopt);
}

void save_safetensors(const Value& tensors, std::string_view path,
                      const std::optional<Value>& metadata) {
  write_atomically(path, [&](const Sink& sink) { write_safetensors(tensors, metadata, sink); });
}

Value save_bytes(const Value& data, std::string_view format, const std::optional<Value>& metadata) {
  if (format != "safetensors") fail(ErrorKind::NotImplemented, "only safetensors can be saved");
  std::string bytes;
  write_safetensors(data, metadata, [&](std::string_view more) { bytes += more; });
  return Value::bytes(std::move(bytes));
}

}  // namespace torchc::io
