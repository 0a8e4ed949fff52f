#include <algorithm>
#include <array>
#include <sstream>

#include "readers.h"
#include "text.h"
#include "types.h"
#include "yaml.h"

namespace torchc::generator {
namespace {

bool is_internal(const Schema& schema) {
  return schema.name.starts_with('_') && !schema.name.starts_with("__");
}

// Every LibTorch has these as members of at::Tensor, but the older ones not as operators.
bool is_tensor_property(const Schema& schema) {
  constexpr std::array kNames = {"dim", "get_device", "is_contiguous", "numel", "storage_offset"};
  return std::ranges::count(kNames, schema.name) > 0;
}

Function operator_from(const std::string& text, const std::string& origin) {
  Function function{.origin = origin, .schema = parse_schema(text), .variants = {"function"}};
  if (function.schema.name_space.empty()) {
    function.schema.name_space = "aten";
    function.schema.text = "aten::" + function.schema.text;
  }
  function.stable = !is_internal(function.schema);
  function.group = function.stable ? "operators" : "operators_unstable";
  function.symbol = symbol_of(function.schema);
  return function;
}

std::vector<std::string> tags_of(const YAML::Node& entry) {
  const YAML::Node tags = entry["tags"];
  if (!tags) return {};
  return tags.IsSequence() ? tags.as<std::vector<std::string>>() : std::vector{tags.Scalar()};
}

bool has_own_kernel(const YAML::Node& entry) {
  const YAML::Node kernels = entry["dispatch"];
  return kernels ? !kernels["CompositeImplicitAutograd"] : entry["structured_delegate"].IsDefined();
}

// The lock's lines are `symbol declaration`; an operator's declaration is its schema.
std::map<std::string, Function> locked_operators(const SourceFile& lock) {
  std::map<std::string, Function> operators;
  std::istringstream lines(lock.text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string origin = fmt::format("{}:{}", lock.path, ++number);
    const std::string declaration = line.substr(line.find(' ') + 1);
    if (line.starts_with('#') || !declaration.starts_with("aten::")) continue;
    Function function = located(origin, [&] { return operator_from(declaration, origin); });
    operators.emplace(function.schema.overload_name(), std::move(function));
  }
  return operators;
}

// Whether a call made for `locked` can be passed to `native`, given the defaults it has gained.
bool can_serve(const Schema& native, const Schema& locked) {
  const auto same_in_c = [](const Argument& left, const Argument& right) {
    const auto base = [](const Type& type) { return type.base == "SymInt" ? "int" : type.base; };
    return base(left.type) == base(right.type) && left.type.list == right.type.list &&
           left.type.optional == right.type.optional && left.type.written == right.type.written;
  };
  size_t matched = 0;
  for (const Argument& argument : native.arguments) {
    const auto found = std::ranges::find(locked.arguments, argument.name, &Argument::name);
    if (found == locked.arguments.end()) {
      if (!argument.default_value) return false;
    } else if (same_in_c(*found, argument)) {
      ++matched;
    }
  }
  return matched == locked.arguments.size() &&
         std::ranges::equal(native.returns, locked.returns, same_in_c);
}

}  // namespace

void read_operators(const SourceFile& native_functions, const SourceFile& lock, Model& model) {
  std::map<std::string, Function> locked = locked_operators(lock);
  std::map<std::string, std::string> seen;
  const auto read_entry = [&](const YAML::Node& entry, const std::string& origin) {
    Function function = operator_from(required_text(entry, "func"), origin);
    const std::string name = function.schema.overload_name();
    if (const auto [first, added] = seen.emplace(name, origin); !added) {
      throw InputError(fmt::format("{} is already declared at {}", name, first->second));
    }
    if (entry["variants"]) function.variants = split(required_text(entry, "variants"), ',');
    function.python_module = optional_text(entry, "python_module");
    function.tags = tags_of(entry);
    function.has_own_kernel = has_own_kernel(entry);
    function.native = function.schema;

    if (auto pinned = locked.extract(name)) {
      function.schema = std::move(pinned.mapped().schema);
      if (!can_serve(*function.native, function.schema)) {
        function.unavailable = fmt::format("aten::{} has another signature in LibTorch {}", name,
                                           model.libtorch_version);
      }
    } else if (names_dimensions(function.schema)) {
      model.excluded.push_back({function.schema.text, "named tensors are not part of the ABI", ""});
      return;
    } else if (function.stable) {
      lower_to_c(function, model);
      model.excluded.push_back(
          {function.schema.text, "not in abi.lock; call it by name", function.symbol});
      return;
    }
    lower_to_c(function, model);
    model.functions.push_back(std::move(function));
  };
  for_each_entry(native_functions, load_yaml(native_functions), read_entry);

  for (auto& [name, function] : locked) {
    if (is_tensor_property(function.schema)) {
      function.callee = "." + function.schema.name;
      function.variants = {"method"};
    } else {
      function.unavailable =
          fmt::format("aten::{} does not exist in LibTorch {}", name, model.libtorch_version);
    }
    located(function.origin, [&, &missing = function] { lower_to_c(missing, model); });
    model.functions.push_back(std::move(function));
  }
}

}  // namespace torchc::generator
