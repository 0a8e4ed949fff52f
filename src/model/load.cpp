#include "model/load.h"

#include "io/reading.h"
#include "model/compiled.h"
#include "model/exported.h"
#include "model/model.h"
#include "model/scripted.h"

namespace torchc::model {
namespace {

// LibTorch's readers check none of them.
void verify_checksums(const io::ZipReader& zip) {
  std::vector<io::Transfer> transfers;
  for (const io::ZipReader::Entry& entry : zip.entries()) transfers.push_back({entry.extent, {}});
  io::read_all(zip.source(), transfers);
}

auto reader_for(at::Device device) {
  return [device](const io::Source& source, const io::Detected& detected) {
    // Weights must be fit for training, whatever mode the caller is in.
    const c10::InferenceMode ordinary_tensors(false);
    if (detected.format == io::Format::Pt2) return read_exported(*detected.zip, device);
    if (detected.format != io::Format::TorchScript) {
      fail(ErrorKind::Value,
           "it holds {} data, not a model; in Python, save the model with "
           "torch.export.save(torch.export.export(model, inputs), path)",
           io::format_name(detected.format));
    }
    verify_checksums(*detected.zip);
    return read_scripted(source, device);
  };
}

}  // namespace

nn::ModulePtr load(std::string_view path, std::optional<at::Device> device) {
  return io::read_file(path, reader_for(io::usable(device)));
}

nn::ModulePtr load_bytes(const Value& data, std::optional<at::Device> device) {
  return io::read_bytes(data, reader_for(io::usable(device)));
}

nn::ModulePtr load_aoti(std::string_view path, std::optional<at::Device> device,
                        std::string_view name) {
  if (device) device = io::usable(device);
  return io::read_file(path, [&](const io::Source& /*source*/, const io::Detected& detected) {
    if (detected.format != io::Format::Pt2) fail(ErrorKind::Value, "it is no AOTInductor package");
    verify_checksums(*detected.zip);
    return read_compiled(path, *detected.zip, name, device);
  });
}

std::string signature(const nn::ModulePtr& module) {
  if (const auto* model = dynamic_cast<const Model*>(module.get())) return model->signature();
  fail(ErrorKind::Type, "{} is not a loaded model", module->class_name());
}

}  // namespace torchc::model
