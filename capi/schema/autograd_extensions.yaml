doc: >
  Custom functions, hooks and anomaly detection. In a backward pass, callbacks for CPU tensors run
  on the thread that started it, and those for CUDA tensors on a thread of LibTorch's.
namespace: autograd
implemented_in: autograd
includes: [autograd/anomalies.h, autograd/graph_edges.h, autograd/hooks.h]
entries:
  - handle: FunctionContext
    c_name: function_context
    cpp: std::shared_ptr<autograd::FunctionContext>
    include: autograd/custom_function.h
    doc: What a custom function's forward leaves for its backward. Use it inside those two.

  - handle: Hook
    c_name: hook
    cpp: std::shared_ptr<Hook>
    include: runtime/hook.h
    doc: >
      A hook on a tensor or a module. Releasing the handle leaves it registered. Threads may share it,
      but removing a module's hook changes that module.

  - func: apply_function(Callback forward, Callback backward, Value arguments) -> Value
    doc: >
      Calls `forward`, on this thread and with gradients off, with a function context and then the
      items of `arguments`; it returns a tensor or a tuple. `backward` gets the function context and
      a gradient for each output, and returns a gradient or None for each argument. If it fails,
      whoever started the backward pass gets its error.
  - func: function_context::save_for_backward(FunctionContext self, Tensor?[] tensors) -> ()
    call: .save_for_backward
  - func: function_context::saved_tensors(FunctionContext self) -> Tensor?[]
    call: .saved_tensors
    doc: Fails if one of them has since been changed in place.
  - func: function_context::set(FunctionContext self, str name, Value value) -> ()
    call: .set
    doc: Keeps anything else for the backward. An output kept here would never be freed.
  - {func: "function_context::get(FunctionContext self, str name) -> Value", call: .get}
  - func: function_context::needs_input_grad(FunctionContext self) -> Value
    call: .needs_input_grad
    doc: A tuple with a bool for each argument.
  - {func: "function_context::mark_dirty(FunctionContext self, Tensor[] tensors) -> ()", call: .mark_dirty}
  - func: function_context::mark_non_differentiable(FunctionContext self, Tensor[] tensors) -> ()
    call: .mark_non_differentiable
  - func: function_context::set_materialize_grads(FunctionContext self, bool materialize) -> ()
    call: .set_materialize_grads
    doc: Whether an unused output's gradient is zeros, as by default, or None.

  - func: tensor::register_hook(Tensor self, Callback hook) -> Hook
    doc: "`hook` gets the tensor's gradient, and returns another in its place or None."
  - func: tensor::register_post_accumulate_grad_hook(Tensor self, Callback hook) -> Hook
    doc: "`hook` gets this leaf once its gradient has been accumulated."
  - {func: "hook::remove(Hook self) -> ()", call: .remove, doc: A second removal does nothing.}

  - func: tensor::graph_node(Tensor self) -> int
    doc: Among the numbers of torchc_autograd_graph_edges, the one that a hook registered now belongs to.
  - func: graph_edges(Tensor[] tensors) -> int[]?
    doc: >
      All that a backward pass could reach from the tensors or their gradients, as pairs of numbers,
      from and to. A tensor's number is its torchc_identity. With this a garbage collector can free a
      hook that refers to its own graph. None while another thread is in a call.

  - func: set_detect_anomaly(bool enabled, bool check_nan=True) -> ()
    doc: >
      For the whole process. A backward function that fails, or that returns NaN, leaves a warning in
      the context with the native stack of its forward call.
  - func: is_anomaly_enabled() -> bool
  - func: is_anomaly_check_nan_enabled() -> bool
