doc: Versions, and the switches that hold for the whole process.
namespace: runtime
implemented_in: settings
includes: [preconditions/table.h, runtime/memory_handler.h, runtime/settings.h, runtime/threads.h, tuning/tuning.h]
entries:
  - func: version() -> str
  - func: libtorch_version() -> str
  - func: build_info() -> Value
    doc: A dict of the versions, the back ends that LibTorch has, and the tuned paths in use.
  - func: libtorch_config() -> str
  - func: parallel_info() -> str

  - {func: thread_count() -> int, call: thread_count}
  - func: set_thread_count(int count) -> ()
    call: set_thread_count
    doc: How many threads one operator may use. It holds on every calling thread.

  - func: set_out_of_memory_handler(Callback? handler) -> ()
    call: set_out_of_memory_handler
    doc: >
      For hosts that collect garbage. When a tensor's memory on the CPU cannot be allocated,
      `handler` runs on a new thread, with no arguments, and may release handles. The call that needs
      the memory waits for it, for at most ten seconds, and then tries that allocation once more.

  - func: default_dtype() -> ScalarType
  - func: set_default_dtype(ScalarType dtype) -> ()
  - func: is_deterministic() -> bool
  - func: set_deterministic(bool enabled, *, bool warn_only=False) -> ()
    doc: Python's use_deterministic_algorithms.
  - func: are_sparse_invariants_checked() -> bool
    call: preconditions::are_sparse_invariants_checked
  - func: set_sparse_invariants_checked(bool enabled) -> ()
    call: preconditions::set_sparse_invariants_checked
    doc: >
      Whether sparse constructors check their indices, as they do by default. Operators on the CPU
      still refuse an index out of range.
  - func: is_matmul_tf32_allowed() -> bool
  - func: is_cudnn_tf32_allowed() -> bool
  - func: set_tf32_allowed(bool matmul, bool cudnn) -> ()
    doc: Whether float32 products and convolutions may use TF32 on GPUs.

  - {func: is_tuned() -> bool, call: "tuning::enabled"}
  - func: set_tuned(bool enabled) -> ()
    call: tuning::set_enabled
    doc: >
      False restores stock LibTorch: the system's malloc, LibTorch's own choice of kernels, and
      plain optimizer steps. So does TORCHC_STOCK_KERNELS=1 in the environment.
