#include "dispatch/call.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <dlfcn.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/version.h>

#include "runtime/schema.h"
#include "tensor/outs.h"
#include "tensor/shape_guard.h"

namespace torchc::dispatch {
namespace {

// `add`, `add.Tensor`, `aten::add.Tensor`, `aten::relu.default`
std::vector<c10::OperatorHandle> find_operators(std::string_view name) {
  const size_t dot = name.find('.');
  std::string base(name.substr(0, dot));
  if (base.find("::") == std::string::npos) base.insert(0, "aten::");
  std::vector<std::string> overloads;
  if (dot != std::string_view::npos) {
    overloads.emplace_back(name.substr(dot) == ".default" ? "" : name.substr(dot + 1));
  } else {
    for (const auto& found : torch::jit::getAllOperatorsFor(c10::Symbol::fromQualString(base))) {
      overloads.push_back(found->schema().overload_name());
    }
  }
  std::vector<c10::OperatorHandle> operators;
  for (const std::string& overload : overloads) {
    if (auto found = c10::Dispatcher::singleton().findSchema({base, overload}))
      operators.push_back(*found);
  }
  if (operators.empty())
    fail(ErrorKind::Unavailable, "LibTorch {} has no operator {}", TORCH_VERSION, name);
  return operators;
}

c10::IValue convert_argument(const Value& value, const c10::Argument& declared, Numbers numbers) {
  const bool written = is_written(declared);
  try {
    const size_t fill = declared.N().value_or(0);
    return to_ivalue(fill > 0 && value.is_number() ? Value::list(Value::Items(fill, value)) : value,
                     declared.real_type(), written ? Numbers::Strict : numbers);
  } catch (const Error& error) {
    fail(error.kind(), "argument '{}': {}", declared.name(), error.what());
  }
}

// As the typed functions do.
void check_outs(const c10::OperatorHandle& handle, torch::jit::Stack& stack) {
  const std::vector<c10::Argument>& declared = handle.schema().arguments();
  tensor::Outs outs;
  for (size_t index = 0; index < stack.size(); ++index) {
    if (declared[index].is_out() && stack[index].isTensor())
      outs.add(stack[index].toTensor(), declared[index].name());
  }
  if (handle.hasTag(at::Tag::pointwise)) return;
  for (size_t index = 0; index < stack.size(); ++index) {
    if (declared[index].alias_info() == nullptr && stack[index].isTensor())
      stack[index] = outs.apart(stack[index].toTensor());
  }
}

Value run(const c10::OperatorHandle& handle, torch::jit::Stack& stack) {
  check_outs(handle, stack);
  const tensor::ShapeGuards shapes = tensor::guard_written_shapes(handle.schema(), stack);
  handle.callBoxed(stack);
  const std::vector<c10::Argument>& returns = handle.schema().returns();
  Value::Items results;
  for (size_t index = 0; index < returns.size(); ++index) {
    results.push_back(from_ivalue(stack[index], returns[index].real_type()));
  }
  if (results.empty()) return {};
  return results.size() == 1 ? results.front() : Value::tuple(std::move(results));
}

}  // namespace

void bind_arguments(const c10::FunctionSchema& schema, const Value::Items& arguments,
                    const Value::Entries& keywords, torch::jit::Stack& stack, Numbers numbers) {
  const auto declared = c10::ArrayRef(schema.arguments()).slice(stack.size());
  const size_t positional = std::ranges::count(declared, false, &c10::Argument::kwarg_only);
  if (arguments.size() > positional) {
    fail(ErrorKind::Type, "takes {} positional arguments, but got {}", positional,
         arguments.size());
  }
  for (const auto& [keyword, unused] : keywords) {
    const size_t place =
        std::ranges::find(declared, keyword.to_string(), &c10::Argument::name) - declared.begin();
    if (place == declared.size())
      fail(ErrorKind::Type, "has no argument '{}'", keyword.to_string());
    if (place < arguments.size()) fail(ErrorKind::Type, "got '{}' twice", keyword.to_string());
  }
  for (size_t index = 0; index < declared.size(); ++index) {
    const c10::Argument& argument = declared[index];
    const auto keyword = std::ranges::find_if(keywords, [&](const Value::Entry& entry) {
      return entry.first.to_string() == argument.name();
    });
    if (index < arguments.size() || keyword != keywords.end()) {
      stack.push_back(convert_argument(
          index < arguments.size() ? arguments[index] : keyword->second, argument, numbers));
    } else if (const auto& fallback = argument.default_value()) {
      stack.push_back(*fallback);
    } else {
      fail(ErrorKind::Type, "needs the argument '{}'", argument.name());
    }
  }
}

Value call(std::string_view name, const std::optional<Value>& arguments,
           const std::optional<Value>& keywords) {
  const std::vector<c10::OperatorHandle> operators = find_operators(name);
  const Value positional = arguments && !arguments->is_none() ? *arguments : Value::tuple({});
  const Value named = keywords.value_or(Value::dict({}));
  std::string reasons;
  // An overload that takes a number as it is comes before one that would make a tensor of it.
  for (const Numbers numbers : {Numbers::Strict, Numbers::AsTensors}) {
    reasons.clear();
    for (const c10::OperatorHandle& handle : operators) {
      torch::jit::Stack stack;
      try {
        bind_arguments(handle.schema(), positional.items(), named.entries(), stack, numbers);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Type) throw;
        reasons += fmt::format("\n  {}: {}", c10::str(handle.schema()), error.what());
        continue;
      }
      return run(handle, stack);
    }
  }
  fail(ErrorKind::Type, "the arguments do not fit {}:{}", name, reasons);
}

std::vector<std::string> schemas(std::string_view name) {
  std::vector<std::string> texts;
  for (const c10::OperatorHandle& handle : find_operators(name))
    texts.push_back(c10::str(handle.schema()));
  return texts;
}

void load_library(std::string_view path) {
  // Never closed: its operators stay registered.
  if (path.empty() || dlopen(std::string(path).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    fail(ErrorKind::Io, "cannot load the library: {}",
         path.empty() ? "the path is empty" : dlerror());
  }
}

}  // namespace torchc::dispatch
