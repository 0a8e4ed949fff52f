#pragma once

#include "autograd/gradients.h"
#include "runtime/arguments.h"
#include "runtime/callback.h"

namespace torch::autograd {
struct AutogradContext;
}

namespace torchc::autograd {

// One application of a custom function. Its handle may outlive the graph, so it reaches LibTorch's
// context only while the forward or the backward runs.
class FunctionContext : public Object, public std::enable_shared_from_this<FunctionContext> {
 public:
  static constexpr std::string_view kTypeName = "function context";

  explicit FunctionContext(Value needs_input_grad)
      : Object(kTypeName), needs_input_grad_(std::move(needs_input_grad)) {}

  void save_for_backward(const OptionalTensors& tensors);
  [[nodiscard]] std::vector<at::Tensor> saved_tensors() const;
  void set(std::string_view name, Value value) { kept_.set(name, std::move(value)); }
  [[nodiscard]] Value get(std::string_view name) const;
  [[nodiscard]] const Value& needs_input_grad() const { return needs_input_grad_; }
  void mark_dirty(at::TensorList tensors);
  void mark_non_differentiable(at::TensorList tensors);
  void set_materialize_grads(bool materialize);
  // They would keep the graph alive, as the graph does this.
  void forget_marked() { marked_.clear(); }

  enum class Pass : uint8_t { None, Forward, Backward };
  // Calls `callback` with this and then `arguments`.
  Value run(Pass pass, torch::autograd::AutogradContext* context, const Callback& callback,
            Value::Items arguments);

 private:
  [[nodiscard]] torch::autograd::AutogradContext& during(Pass pass, std::string_view method) const;

  Value needs_input_grad_;
  Arguments kept_;
  // LibTorch keeps only the addresses of marked tensors, and uses them after the forward.
  std::vector<at::Tensor> marked_;
  Pass pass_ = Pass::None;
  torch::autograd::AutogradContext* context_ = nullptr;
};

Value apply_function(const std::shared_ptr<Callback>& forward,
                     const std::shared_ptr<Callback>& backward, const Value& arguments);

}  // namespace torchc::autograd
