#include "io/files.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>

#include "io/format.h"
#include "io/npy.h"
#include "io/reading.h"
#include "io/safetensors.h"
#include "io/shard_index.h"
#include "io/storages.h"
#include "io/torch_reader.h"
#include "io/torch_writer.h"
#include "runtime/recording.h"

namespace torchc::io {
namespace {

namespace fs = std::filesystem;

Value read_one(const Source& source, const Detected& detected, at::Device device) {
  recording::forbid("making a tensor from host data");
  switch (detected.format) {
    case Format::Torch: return read_torch_archive(*detected.zip, device);
    case Format::TorchLegacy: return read_torch_legacy(source, device);
    case Format::Safetensors: return read_safetensors(source, device);
    case Format::Npy: return read_npy(source, device);
    case Format::Npz: return read_npz(*detected.zip, device);
    case Format::ShardIndex:
      fail(ErrorKind::Value, "it is JSON; an index of shards can only be loaded by its own path");
    case Format::TorchScript:
    case Format::Pt2: break;
  }
  fail(ErrorKind::Value, "it is a {} model, not data; load it as a model",
       detected.format == Format::Pt2 ? ".pt2" : "TorchScript");
}

auto reader_for(at::Device device) {
  return [device](const Source& source, const Detected& detected) {
    return read_one(source, detected, device);
  };
}

std::string_view format_for(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](uint8_t c) { return std::tolower(c); });
  for (const std::string_view known : {".safetensors", ".npy", ".npz"}) {
    if (extension == known) return known.substr(1);
  }
  return "torch";
}

void write(const Value& data, std::string_view format, const Value& metadata, const Sink& sink) {
  recording::forbid("reading a tensor on the host");
  if (format == "safetensors") return write_safetensors(data, metadata, sink);
  if (!metadata.is_none()) fail(ErrorKind::Value, "only safetensors has metadata");
  if (format == "torch") return write_torch_archive(data, sink);
  if (format == "npy") return write_npy(data, sink);
  if (format == "npz") return write_npz(data, sink);
  fail(ErrorKind::Value, "the format must be torch, safetensors, npy or npz, not '{}'", format);
}

void write_file(const Value& data, std::string_view path, std::string_view format,
                const Value& metadata) {
  explained(fmt::format("save '{}'", path), [&] {
    write_atomically(path, [&](const Sink& sink) { write(data, format, metadata, sink); });
  });
}

Value load_file(const fs::path& path, at::Device device, Source::Access access) {
  const auto load_shard = [&](const fs::path& shard) {
    return read_file(path.parent_path() / shard, reader_for(device), access);
  };
  const auto read = [&](const Source& source, const Detected& detected) {
    return detected.format == Format::ShardIndex ? read_sharded(source, load_shard)
                                                 : read_one(source, detected, device);
  };
  return read_file(path, read, access);
}

}  // namespace

Value load(std::string_view path, std::optional<at::Device> device) {
  return load_file(path, usable(device), Source::Access::Read);
}

Value load_mapped(std::string_view path) { return load_file(path, at::kCPU, Source::Access::Map); }

Value load_bytes(const Value& data, std::optional<at::Device> device) {
  return read_bytes(data, reader_for(usable(device)));
}

Value load_metadata(std::string_view path) {
  return read_file(path, [](const Source& source, const Detected& detected) {
    if (detected.format == Format::Safetensors) return read_safetensors_metadata(source);
    return detected.format == Format::ShardIndex ? read_index_metadata(source) : Value::dict({});
  });
}

std::string_view file_format(std::string_view path) {
  return read_file(path, [](const Source& /*source*/, const Detected& detected) {
    return format_name(detected.format);
  });
}

void save(const Value& data, std::string_view path, std::optional<std::string_view> format) {
  write_file(data, path, format.value_or(format_for(path)), {});
}

void save_safetensors(const Value& tensors, std::string_view path,
                      const std::optional<Value>& metadata) {
  write_file(tensors, path, "safetensors", metadata);
}

Value save_bytes(const Value& data, std::string_view format, const std::optional<Value>& metadata) {
  std::string bytes;
  write(data, format, metadata, [&](std::string_view more) { bytes += more; });
  return Value::bytes(std::move(bytes));
}

}  // namespace torchc::io
