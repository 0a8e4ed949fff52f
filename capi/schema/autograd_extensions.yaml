doc: >
  Custom functions, hooks and anomaly detection. In a backward pass, callbacks for CPU tensors run
  on the thread that started it, and those for CUDA tensors on a thread of LibTorch's.
namespace: autograd
implemented_in: autograd
entries:
  - handle: FunctionContext
    c_name: function_context
    cpp: std::shared_ptr<autograd::FunctionContext>
    include: autograd/custom_function.h
    doc: What a custom function's forward leaves for its backward. Use it inside those two.

  - handle: Hook
    c_name: hook
    cpp: std::shared_ptr<autograd::Hook>
    include: autograd/hooks.h
    doc: A registered hook. Releasing the handle leaves it registered. Threads may share it.
