#include "nn/state.h"

#include <ATen/ATen.h>
#include <ATen/MemoryOverlap.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "nn/tree.h"
#include "runtime/geometry.h"

namespace torchc::nn {
namespace {

struct Assignment {
  at::Tensor target;
  at::Tensor source;
};

// Checkpoints from before this counter existed are still in wide use.
bool may_be_absent(std::string_view key) {
  return key == "num_batches_tracked" || key.ends_with(".num_batches_tracked");
}

// Fails now, if `copy_` would fail later.
void check_copy(const at::Tensor& target, const at::Tensor& source) {
  if (target.is_meta() && !source.is_meta()) {
    fail(ErrorKind::Value, "it is on the meta device; load with assign, or call to_empty first");
  }
  if (source.is_meta() && !target.is_meta()) fail(ErrorKind::Value, "the state has no data for it");
  if (source.layout() != target.layout() || source.is_quantized() != target.is_quantized()) {
    fail(ErrorKind::Value, "the state has it in another layout");
  }
  if (target.is_inference() && !c10::InferenceMode::is_enabled()) {
    fail(ErrorKind::Value, "it was made in inference mode, and can only be loaded in that mode");
  }
  if (target.layout() != at::kStrided || target.is_quantized()) return;
  at::assert_no_internal_overlap(target);
  if (source.dtype() != target.dtype()) {
    at::empty({1}, target.options()).copy_(at::empty({1}, source.options()));
  }
}

at::Tensor checked_source(const at::Tensor& target, const Value& given, bool assign) {
  at::Tensor source = given.to_tensor();
  if (target.dim() == 0 && source.dim() == 1 && source.size(0) == 1) source = source[0];
  if (source.sizes() != target.sizes()) {
    fail(ErrorKind::Value, "size mismatch: the state has [{}], the module [{}]",
         fmt::join(source.sizes(), ", "), fmt::join(target.sizes(), ", "));
  }
  if (assign) return Parameter(source, target.requires_grad());
  check_copy(target, source);
  return source;
}

void copy_all(std::vector<Assignment>& assignments) {
  std::unordered_set<const void*> written;
  for (const Assignment& each : assignments) written.insert(storage_of(each.target));
  // The state may be the module's own, rearranged.
  for (Assignment& each : assignments) {
    if (written.contains(storage_of(each.source))) each.source = each.source.clone();
  }
  for (const Assignment& each : assignments) each.target.copy_(each.source);
}

void assign_all(const ModulePtr& root, const std::vector<Assignment>& assignments) {
  std::unordered_map<const void*, at::Tensor> sources;
  for (const Assignment& each : assignments) {
    sources[each.target.unsafeGetTensorImpl()] = each.source;
  }
  for (const ModulePtr& module : modules(root)) {
    module->replace_tensors([&](const at::Tensor& tensor, bool /*is_parameter*/) {
      const auto found = sources.find(tensor.unsafeGetTensorImpl());
      return found == sources.end() ? tensor : found->second;
    });
  }
}

}  // namespace

Value state_dict(const ModulePtr& self, bool keep_vars) {
  Value::Entries state;
  walk(self, false, [&](const std::string& prefix, const ModulePtr& module) {
    for (const Named<Held>* group : {&module->own_parameters(), &module->own_buffers()}) {
      for (const auto& [name, held] : *group) {
        if (!held.tensor.defined() || !held.persistent) continue;
        state.emplace_back(prefix + name, keep_vars ? held.tensor : held.tensor.detach());
      }
    }
  });
  return Value::dict(std::move(state));
}

Value load_state_dict(const ModulePtr& self, const Value& state, bool strict, bool assign) {
  const at::NoGradGuard no_grad;
  const Value own = state_dict(self, true);
  std::vector<std::string> missing;
  std::vector<std::string> unexpected;
  std::vector<std::string> problems;
  std::vector<Assignment> assignments;
  for (const auto& [key, item] : state.entries()) {
    if (own.find(key) == nullptr) unexpected.push_back(key.to_string());
  }
  for (const auto& [key, target] : own.entries()) {
    const Value* given = state.find(key);
    if (given == nullptr) {
      if (!may_be_absent(key.to_string())) {
        missing.push_back(key.to_string());
      } else if (assign && target.to_tensor().is_meta()) {
        assignments.push_back({target.to_tensor(), at::zeros({}, at::kLong)});
      }
      continue;
    }
    try {
      assignments.push_back(
          {target.to_tensor(), checked_source(target.to_tensor(), *given, assign)});
    } catch (const std::exception&) {
      problems.push_back(fmt::format("\"{}\": {}", key.to_string(), current_error().what()));
    }
  }
  if (strict && !missing.empty()) {
    problems.push_back(fmt::format("missing keys \"{}\"", fmt::join(missing, "\", \"")));
  }
  if (strict && !unexpected.empty()) {
    problems.push_back(fmt::format("unexpected keys \"{}\"", fmt::join(unexpected, "\", \"")));
  }
  if (!problems.empty()) {
    fail(ErrorKind::Runtime, "cannot load the state of {}: {}", self->class_name(),
         fmt::join(problems, "; "));
  }
  if (assign) {
    assign_all(self, assignments);
  } else {
    copy_all(assignments);
  }
  return Value::dict(
      {{"missing_keys", Value::list_of(missing)}, {"unexpected_keys", Value::list_of(unexpected)}});
}

}  // namespace torchc::nn
