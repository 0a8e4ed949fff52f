#include "model/compiled.h"

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <cstdlib>

#include "model/model.h"
#include "model/package.h"
#include "model/pytree.h"
#include "runtime/recording.h"

namespace torchc::model {
namespace {

using Loader = torch::inductor::AOTIModelPackageLoader;

// Unchecked, a package reads past an input that is too small. This variable is its only switch.
void switch_checks_on() {
  static std::once_flag once;
  std::call_once(once, [] { setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", /*replace=*/0); });
}

class CompiledModel final : public Model {
 public:
  explicit CompiledModel(std::shared_ptr<Loader> loader)
      : Model("AOTICompiledModel"),
        loader_(std::move(loader)),
        parameters_(Tree::parse(loader_->get_call_spec().at(0)), {}),
        outputs_(Tree::parse(loader_->get_call_spec().at(1))) {
    train(false);
  }

  Value run(nn::Inputs inputs) override {
    recording::forbid("an AOTInductor model");
    std::vector<at::Tensor> tensors;
    for (const Value& leaf : parameters_.flatten(inputs)) {
      // The other arguments were compiled in.
      if (!leaf.is_tensor()) continue;
      tensors.push_back(leaf.to_tensor().resolve_conj().resolve_neg());
      if (tensors.back().requires_grad() && at::GradMode::is_enabled()) {
        fail(ErrorKind::NotImplemented,
             "a compiled model has no gradients; detach its inputs, or turn gradients off");
      }
    }
    const std::vector<at::Tensor> results = loader_->run(tensors);
    return outputs_.build(Value::Items(results.begin(), results.end()));
  }

  [[nodiscard]] nn::ModulePtr clone() const override {
    return std::make_shared<CompiledModel>(*this);
  }

  // A package keeps the nesting, but not the types.
  [[nodiscard]] std::string signature() const override {
    const auto unknown = [](size_t /*leaf*/) { return std::string("_"); };
    return fmt::format("forward{} -> {}", parameters_.text(unknown), outputs_.text(unknown));
  }

 private:
  std::shared_ptr<Loader> loader_;
  Parameters parameters_;
  Tree outputs_;
};

}  // namespace

nn::ModulePtr read_compiled(std::string_view path, const io::ZipReader& zip, std::string_view name,
                            std::optional<at::Device> device) {
  const std::string folder =
      fmt::format("{}{}{}/", zip.folder_with("archive_format").value(), kCompiledFolder, name);
  if (std::ranges::none_of(zip.entries(),
                           [&](const auto& entry) { return entry.name.starts_with(folder); })) {
    fail(ErrorKind::Value, "it holds no compiled model called '{}'", name);
  }
  if (device) {
    const std::string kind =
        Loader::load_metadata_from_package(std::string(path), std::string(name))["AOTI_DEVICE_KEY"];
    if (parse_device(kind).type() != device->type()) {
      fail(ErrorKind::Value, "it was compiled for {}, not for {}", kind, device->str());
    }
  }
  switch_checks_on();
  return std::make_shared<CompiledModel>(
      std::make_shared<Loader>(std::string(path), std::string(name), /*run_single_threaded=*/false,
                               /*num_runners=*/1, device ? device->index() : -1));
}

}  // namespace torchc::model
