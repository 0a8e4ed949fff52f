#include "model/package.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include "io/json.h"
#include "io/storages.h"
#include "model/serialized.h"

namespace torchc::model {
namespace {

constexpr int64_t kSchemaMajor = 8;
constexpr std::string_view kJson = ".json";

// One tensor's place in an entry.
struct View {
  std::string entry;
  at::ScalarType dtype;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  int64_t offset;
  bool requires_grad;

  auto operator<=>(const View&) const = default;
};

int64_t read_int(const Value& json) { return Choice(json).content.to_int(); }

std::vector<int64_t> read_ints(const Value& json) {
  std::vector<int64_t> numbers;
  for (const Value& item : json.items()) numbers.push_back(read_int(item));
  return numbers;
}

View read_view(const std::string& name, const std::string& folder, const Value& payload) {
  if (payload.at("use_pickle").to_bool()) {
    fail(ErrorKind::NotImplemented, "{} is a tensor subclass or an object, which only Python loads",
         name);
  }
  const Value& meta = payload.at("tensor_meta");
  if (read_layout(meta.at("layout")) != at::kStrided) {
    fail(ErrorKind::NotImplemented, "{} is not a dense tensor", name);
  }
  return {folder + payload.at("path_name").to_string(),
          read_dtype(meta.at("dtype")),
          read_ints(meta.at("sizes")),
          read_ints(meta.at("strides")),
          read_int(meta.at("storage_offset")),
          payload.at("is_param").to_bool() && meta.at("requires_grad").to_bool()};
}

std::string find_model(const io::ZipReader& zip, const std::string& folder) {
  const std::string prefix = folder + "models/";
  std::vector<std::string> names;
  bool is_compiled = false;
  for (const auto& [name, extent] : zip.entries()) {
    is_compiled |= name.starts_with(folder + std::string(kCompiledFolder));
    if (!name.starts_with(prefix) || !name.ends_with(kJson)) continue;
    names.push_back(name.substr(prefix.size(), name.size() - prefix.size() - kJson.size()));
  }
  if (names.size() == 1) return names[0];
  if (std::ranges::count(names, "model") > 0) return "model";
  if (names.empty() && is_compiled) {
    fail(ErrorKind::Value,
         "it is an AOTInductor package, which holds native code; if you trust it, use load_aoti");
  }
  fail(ErrorKind::Value, "it holds {} programs; save just one with torch.export.save",
       names.size());
}

}  // namespace

Package::Package(const io::ZipReader& zip)
    : zip_(zip),
      folder_(zip.folder_with("archive_format").value()),
      model_(find_model(zip, folder_)),
      program_(io::parse_json(zip.read(fmt::format("{}models/{}.json", folder_, model_)))) {
  const int64_t major = program_.at("schema_version").at("major").to_int();
  if (major != kSchemaMajor) {
    fail(ErrorKind::NotImplemented, "its schema has version {}, and only {} is known", major,
         kSchemaMajor);
  }
  if (zip.find(fmt::format("{}data/weights/{}.pt", folder_, model_)) != nullptr) {
    fail(ErrorKind::NotImplemented, "it is in an old format; export it with PyTorch 2.10 or later");
  }
}

nn::Named<at::Tensor> Package::read_tensors(at::Device home, at::Device device) const {
  const std::string byte_order = folder_ + "byteorder";
  const bool big_endian = zip_.find(byte_order) != nullptr && zip_.read(byte_order) == "big";

  struct Destination {
    std::vector<io::Block> blocks;
    std::vector<at::Storage> storages;
  };
  std::array<Destination, 2> destinations;  // the CPU, and `device`
  std::map<std::string, std::pair<Destination*, size_t>> places;
  nn::Named<View> views;
  for (const std::string_view group : {"weights", "constants"}) {
    const std::string folder = fmt::format("{}data/{}/", folder_, group);
    const Value listing =
        io::parse_json(zip_.read(fmt::format("{}{}_{}_config.json", folder, model_, group)));
    for (const auto& [name, payload] : listing.at("config").entries()) {
      const View view = read_view(name.to_string(), folder, payload);
      const io::Extent& extent = zip_.at(view.entry);
      if (extent.size == 0 && io::byte_count(view.dtype, view.sizes) > 0) {
        fail(ErrorKind::Value, "{} has no data; it was exported as a fake or meta tensor",
             name.to_string());
      }
      const at::Device saved = read_device(payload.at("tensor_meta").at("device"));
      Destination& destination = destinations[saved.type() == home.type() ? 1 : 0];
      if (places.try_emplace(view.entry, &destination, destination.blocks.size()).second) {
        destination.blocks.push_back({extent, view.dtype, big_endian});
      }
      views.set(name.to_string(), view);
    }
  }
  destinations[0].storages = io::read_storages(zip_.source(), destinations[0].blocks, at::kCPU);
  destinations[1].storages = io::read_storages(zip_.source(), destinations[1].blocks, device);

  std::map<View, at::Tensor> made;
  nn::Named<at::Tensor> tensors;
  for (const auto& [name, view] : views) {
    at::Tensor& tensor = made[view];
    if (!tensor.defined()) {
      const auto& [destination, place] = places.at(view.entry);
      tensor = io::view_of(destination->storages[place], view.dtype, view.sizes, view.strides,
                           view.offset);
      tensor.set_requires_grad(view.requires_grad);
    }
    tensors.set(name, tensor);
  }
  return tensors;
}

}  // namespace torchc::model
