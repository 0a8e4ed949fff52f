doc: Gradients. requires_grad_, detach and retain_grad are operators.
namespace: autograd
implemented_in: autograd
includes: [autograd/gradients.h]
entries:
  - func: context::set_grad_enabled(bool enabled) -> ()
    call: set_grad_enabled
    modes: true
    doc: Whether this context's calls record gradients.
  - {func: "context::is_grad_enabled() -> bool", call: is_grad_enabled, modes: true}
  - func: context::set_inference_mode(bool enabled) -> ()
    call: set_inference_mode
    modes: true
    doc: Faster than turning gradients off, but the tensors made can never enter autograd.
  - {func: "context::is_inference_mode() -> bool", call: is_inference_mode, modes: true}

  - func: backward(Tensor[] tensors, Tensor?[] grad_tensors=[], bool? retain_graph=None, bool create_graph=False, Tensor[]? inputs=None) -> ()
  - func: grad(Tensor[] outputs, Tensor[] inputs, Tensor?[] grad_outputs=[], bool? retain_graph=None, bool create_graph=False, bool? allow_unused=None, bool is_grads_batched=False, bool materialize_grads=False) -> Tensor?[]
    doc: Returns the gradients in place of accumulating them.

  - func: tensor::backward(Tensor self, Tensor? gradient=None, bool? retain_graph=None, bool create_graph=False, Tensor[]? inputs=None) -> ()
    call: autograd::tensor_backward
  - {func: "tensor::requires_grad(Tensor self) -> bool", call: .requires_grad}
  - {func: "tensor::grad(Tensor self) -> Tensor?", call: "autograd::tensor_grad"}
  - func: tensor::set_grad(Tensor self, Tensor? grad) -> ()
    doc: None clears it. A gradient must have the tensor's shape, dtype and device.
  - func: tensor::grad_fn_name(Tensor self) -> str?
    doc: The name of the function that made the tensor; None for a leaf.
