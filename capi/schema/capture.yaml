doc: Recording a step of host code, to replay it in one call.
namespace: capture
implemented_in: capture
entries:
  - handle: Capture
    c_name: capture
    cpp: std::shared_ptr<capture::Capture>
    include: capture/capture.h
    doc: A step and its recordings. Threads may share it; their calls take turns.

  - func: new(Callback step) -> Capture
    call: capture::Capture::of_callback
    doc: >
      `step` is a forward pass or a whole training step. It runs on the caller's thread, and only
      when it must be recorded, so whatever varies must be among its arguments. It fails if it
      reads a value on the host, makes a tensor from host data, or makes one whose shape depends on
      values.
  - func: of_module(Module module) -> Capture
    call: capture::Capture::of_module
  - func: run(Capture self, Value? arguments=None) -> Value
    call: .run
    doc: >
      Takes the step once, with a tuple of arguments; the results carry no gradients. New shapes,
      strides, modes or other arguments, and changes to the modules that it uses, record it again.
      On a GPU a replay is a CUDA graph.
  - func: try_replay(Capture self, Tensor[] arguments) -> Tensor?
    call: .try_replay
    doc: >
      The same, if a recording fits these tensors and its result is one tensor. Otherwise it does
      nothing, and gives None. It never runs the host's code, which makes it cheaper to call from an
      interpreter.
  - func: stats(Capture self) -> Value
    call: .stats
    doc: A dict that counts the "recordings", the "replays", and among those the "cuda_graph_replays".
