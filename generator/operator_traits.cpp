#include "operator_traits.h"

#include <algorithm>
#include <set>

namespace torchc::generator {
namespace {

using Names = std::set<std::string_view>;

// Their schemas are those of views.
const Names kReshaping = {"contiguous", "flatten", "ravel", "reshape", "reshape_as"};
const Names kCopyingOrWaiting = {"coalesce", "pin_memory", "resolve_conj", "resolve_neg", "to"};
// These read a tensor's values.
const Names kPlacedByTensors = {"narrow.Tensor", "tensor_split.tensor_indices_or_sections"};

bool is_public_operator(const Function& function) {
  return function.native && function.stable && function.unavailable.empty();
}

bool has_tag(const Function& function, std::string_view tag) {
  return std::ranges::count(function.tags, tag) > 0;
}

bool is_written(const Argument& argument) { return argument.type.written; }

bool writes(const Function& function) {
  return std::ranges::any_of(function.schema.arguments, is_written);
}

bool writes_only_its_result(const Function& function) {
  const std::vector<Argument>& results = function.schema.returns;
  return std::ranges::count_if(function.schema.arguments, is_written) == 1 && results.size() == 1 &&
         is_written(results[0]) && !has_tag(function, "inplace_view");
}

// These loop as often as an argument's value says.
bool has_degree(const std::string& name) {
  return name.find("polynomial") != std::string::npos ||
         name.find("polygamma") != std::string::npos || name.starts_with("mvlgamma") ||
         name == "special_zeta";
}

}  // namespace

bool returns_alias(const Function& function) {
  return std::ranges::any_of(function.schema.arguments,
                             [](const Argument& argument) { return !argument.type.alias.empty(); });
}

bool is_view(const Function& function) {
  const std::string& name = function.schema.name;
  return is_public_operator(function) && returns_alias(function) && !writes(function) &&
         !kReshaping.contains(name) && !kCopyingOrWaiting.contains(name) &&
         !kPlacedByTensors.contains(function.schema.overload_name());
}

bool is_out(const Argument& argument) {
  return argument.keyword_only && is_written(argument) && !argument.type.list;
}

// A pointwise operator knows when an input is its out, and then refuses to resize it.
bool is_kept_apart_from_outs(const Function& function, const Argument& argument) {
  return argument.type.base == "Tensor" && !is_written(argument) &&
         !argument.type.optional_elements && !has_tag(function, "pointwise") &&
         std::ranges::any_of(function.arguments, is_out);
}

bool is_brief_if_tiny(const Function& function) {
  static const Names kUntagged = {"argsort",     "cumprod", "cumsum", "dot",     "flip",
                                  "log_softmax", "matmul",  "mm",     "softmax", "sort",
                                  "topk",        "tril",    "triu"};
  const std::string& name = function.schema.name;
  const auto is_tensor = [](const Argument& argument) { return argument.type.base == "Tensor"; };
  const auto is_tensor_list = [&](const Argument& it) { return is_tensor(it) && it.type.list; };
  return is_public_operator(function) && std::ranges::any_of(function.arguments, is_tensor) &&
         std::ranges::none_of(function.arguments, is_tensor_list) &&
         ((has_tag(function, "pointwise") && !has_degree(name)) || has_tag(function, "reduction") ||
          kReshaping.contains(name) || kUntagged.contains(name));
}

bool is_random(const Function& function) { return has_tag(function, "nondeterministic_seeded"); }

// The operators that a composite one calls would each be tracked as views, where autograd stops
// that. Some that write, such as detach_, do their work in autograd.
bool can_bypass_autograd(const Function& function) {
  return is_view(function) || (is_public_operator(function) && function.has_own_kernel &&
                               (!returns_alias(function) || writes_only_its_result(function)));
}

}  // namespace torchc::generator
