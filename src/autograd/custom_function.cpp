#include "autograd/custom_function.h"

#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/custom_function.h>

#include "runtime/gate.h"

namespace torchc::autograd {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// LibTorch sees only the tensors among arguments and results. This is where they stood.
class Places {
 public:
  Places() = default;
  explicit Places(const Value::Items& items) {
    for (const Value& item : items) is_tensor_.push_back(item.is_tensor());
  }

  [[nodiscard]] size_t size() const { return is_tensor_.size(); }
  [[nodiscard]] bool is_tensor(size_t place) const { return is_tensor_[place]; }

  [[nodiscard]] variable_list take(const Value::Items& items) const {
    variable_list tensors;
    for (size_t place = 0; place < size(); ++place) {
      if (is_tensor(place)) tensors.push_back(items[place].to_optional_tensor());
    }
    return tensors;
  }

  [[nodiscard]] Value::Items put(const variable_list& tensors, Value::Items items) const {
    auto next = tensors.begin();
    for (size_t place = 0; place < size(); ++place) {
      if (is_tensor(place)) items[place] = *next++;
    }
    return items;
  }

 private:
  std::vector<bool> is_tensor_;
};

Value::Items spread(const Value& result) {
  return result.is_sequence() ? result.items() : Value::Items{result};
}

// What the graph keeps.
struct Application final : torch::CustomClassHolder {
  std::shared_ptr<FunctionContext> context;
  std::shared_ptr<Callback> backward;
  Places inputs;
  Places outputs;
};

// What only the forward needs.
struct Call {
  c10::intrusive_ptr<Application> application;
  const Callback& forward;
  Value::Items arguments;
  Value result;
};

}  // namespace

// Its name shows in grad_fn_name and in LibTorch's messages.
struct CustomFunction : torch::autograd::Function<CustomFunction> {
  static variable_list forward(AutogradContext* context, at::TensorList /*inputs*/, Call* call) {
    Application& application = *call->application;
    context->saved_data["application"] = c10::IValue::make_capsule(call->application);
    call->result = application.context->run(FunctionContext::Pass::Forward, context, call->forward,
                                            call->arguments);
    application.outputs = Places(spread(call->result));
    return application.outputs.take(spread(call->result));
  }

  static variable_list backward(AutogradContext* context, const variable_list& output_grads) {
    const LockedAcrossCallbacks by_node;
    const auto application = c10::static_intrusive_pointer_cast<Application>(
        context->saved_data["application"].toCapsule());
    const Places& inputs = application->inputs;
    const Value::Items grads = spread(application->context->run(
        FunctionContext::Pass::Backward, context, *application->backward,
        application->outputs.put(output_grads, Value::Items(application->outputs.size()))));
    for (size_t place = 0; place < std::max(grads.size(), inputs.size()); ++place) {
      if (place >= grads.size() || (place >= inputs.size() && !grads[place].is_none())) {
        fail(ErrorKind::Runtime, "a custom backward returned {} gradients for {} arguments",
             grads.size(), inputs.size());
      }
      if (!grads[place].is_none() && !inputs.is_tensor(place)) {
        fail(ErrorKind::Runtime,
             "a custom backward returned a gradient for argument {}, which is no tensor", place);
      }
    }
    variable_list input_grads = inputs.take(grads);
    input_grads.emplace_back();  // for `call`
    return input_grads;
  }
};

Value apply_function(const std::shared_ptr<Callback>& forward,
                     const std::shared_ptr<Callback>& backward, const Value& arguments) {
  Call call{c10::make_intrusive<Application>(), *forward, spread(arguments)};
  Value::Items needs_grad;
  for (const Value& argument : call.arguments) {
    needs_grad.emplace_back(argument.is_tensor() && argument.to_tensor().requires_grad());
  }
  Application& application = *call.application;
  application.context = std::make_shared<FunctionContext>(Value::tuple(std::move(needs_grad)));
  application.backward = backward;
  application.inputs = Places(call.arguments);

  const variable_list inputs = application.inputs.take(call.arguments);
  const auto finish = c10::make_scope_exit([&] { application.context->forget_marked(); });
  const variable_list outputs = CustomFunction::apply(at::TensorList(inputs), &call);
  Value::Items results = application.outputs.put(outputs, spread(call.result));
  return call.result.is_sequence() ? Value::tuple(std::move(results)) : results.front();
}

Value FunctionContext::run(Pass pass, AutogradContext* context, const Callback& callback,
                           Value::Items arguments) {
  pass_ = pass;
  context_ = context;
  const auto finish = c10::make_scope_exit([&] { pass_ = Pass::None; });
  arguments.insert(arguments.begin(), shared_from_this());
  return callback.call(std::move(arguments));
}

AutogradContext& FunctionContext::during(Pass pass, std::string_view method) const {
  if (pass != pass_) {
    fail(ErrorKind::Runtime, "{} can be used only inside the {}", method,
         pass == Pass::Forward ? "forward" : "backward");
  }
  return *context_;
}

void FunctionContext::save_for_backward(const OptionalTensors& tensors) {
  variable_list saved;
  for (size_t index = 0; index < tensors.size(); ++index) {
    saved.push_back(tensors.get(index).value_or(at::Tensor()));
  }
  during(Pass::Forward, "save_for_backward").save_for_backward(std::move(saved));
}

std::vector<at::Tensor> FunctionContext::saved_tensors() const {
  return during(Pass::Backward, "saved_tensors").get_saved_variables();
}

Value FunctionContext::get(std::string_view name) const {
  if (const Value* value = kept_.find(name)) return *value;
  fail(ErrorKind::Key, "the function context holds no '{}'", name);
}

void FunctionContext::mark_dirty(at::TensorList tensors) {
  during(Pass::Forward, "mark_dirty").mark_dirty(tensors.vec());
  marked_.insert(marked_.end(), tensors.begin(), tensors.end());
}

void FunctionContext::mark_non_differentiable(at::TensorList tensors) {
  during(Pass::Forward, "mark_non_differentiable").mark_non_differentiable(tensors.vec());
  marked_.insert(marked_.end(), tensors.begin(), tensors.end());
}

void FunctionContext::set_materialize_grads(bool materialize) {
  during(Pass::Forward, "set_materialize_grads").set_materialize_grads(materialize);
}

}  // namespace torchc::autograd
