#include "model/parts.h"

namespace torchc::model {

void Parts::add(std::string_view path, bool has_fixed_mode) {
  if (std::ranges::count(path, '.') >= nn::Module::kMaxDepth) {
    fail(ErrorKind::Value, "modules nest at most {} deep", nn::Module::kMaxDepth);
  }
  while (!path.empty()) {
    has_fixed_mode_[std::string(path)] |= has_fixed_mode;
    const size_t dot = path.rfind('.');
    path = path.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
}

void Parts::require_unchanged(const nn::Module& model) const {
  std::string path;
  check_children(model, model.is_training(), path);
}

void Parts::check_children(const nn::Module& module, bool training, std::string& path) const {
  const size_t length = path.size();
  for (const auto& [name, child] : module.own_children()) {
    path.resize(length);
    const auto found = has_fixed_mode_.find(path += name);
    // A module that was added under a new name is the caller's to call.
    if (found == has_fixed_mode_.end()) continue;
    const nn::Module& part = *child;
    if (typeid(part) != typeid(nn::Module) || !part.is_plain()) {
      fail(ErrorKind::NotImplemented,
           "the exported model's graph has the code of '{}', so it cannot run a replacement, "
           "override, hook or computed weight there; change the model before exporting it, or "
           "change only that module's tensors",
           path);
    }
    if (found->second && part.is_training() != training) {
      fail(ErrorKind::NotImplemented,
           "the dropout or batch norm in '{}' was fixed when the model was exported, so it cannot "
           "be put in {} mode; export the model again",
           path, training ? "evaluation" : "training");
    }
    check_children(part, training, path += '.');
  }
}

}  // namespace torchc::model
