doc: What every module can do. A path is a dotted name, such as "encoder.0.weight".
namespace: module
implemented_in: nn
includes: [nn/calling.h, nn/containers.h, nn/repr.h, nn/state.h, nn/tree.h]
entries:
  - handle: Module
    c_name: module
    cpp: std::shared_ptr<nn::Module>
    include: nn/module.h
    doc: >
      A layer, a loss or a model. In eval mode many threads may call it at once; one that changes it
      must be alone.

  - func: new(str class_name="Module", Callback? forward=None) -> Module
    call: nn::host_module
    doc: >
      An empty module. `forward` runs on the caller's thread with (module, arguments, keywords), and
      returns the output. It should take its tensors from that module, which may be a deep copy.
  - func: nn::Parameter(Tensor data, bool requires_grad=True) -> Tensor
    doc: A new leaf over the same memory, to register as a parameter.

  - func: forward(Module self, Tensor input) -> Tensor
    call: .forward
    doc: The same as call, for one tensor in and one out.
  - func: call(Module self, Value? arguments=None, Value? keywords=None) -> Value
    doc: Runs the hooks and the forward, with a tuple of arguments and a dict of keywords.
  - func: call_method(Module self, str name, Value? arguments=None, Value? keywords=None) -> Value
  - func: method_names(Module self) -> str[]
  - func: set_forward(Module self, Callback? forward) -> ()
    call: .set_forward
    doc: Overrides the forward, as a subclass does; see torchc_module_new. None restores it.
  - func: call_builtin(Module self, Value? arguments=None, Value? keywords=None) -> Value
    doc: The forward without hooks or override, as `super` calls it.
  - func: register_forward_pre_hook(Module self, Callback hook, bool prepend=False) -> Hook
    doc: >
      `hook` runs on the caller's thread with (module, arguments, keywords). It returns None, new
      arguments, or the tuple (arguments, keywords).
  - func: register_forward_hook(Module self, Callback hook, bool prepend=False) -> Hook
    doc: >
      `hook` runs on the caller's thread with (module, arguments, keywords, output). It returns None
      or a new output.

  - func: id(Module self) -> int
    call: .id
    doc: The same for every handle to one module, and never given to another.
  - {func: class_name(Module self) -> str, call: .class_name}
  - {func: "set_class_name(Module self, str name) -> ()", call: .set_class_name}
  - func: repr(Module self, Spelling? spelling=None) -> str
  - func: extra_repr(Module self, Spelling? spelling=None) -> str
    doc: The options, as repr prints them.
  - func: set_extra_repr(Module self, str? text) -> ()
    call: .set_description
    doc: What is printed in place of the module's options.
  - func: options(Module self) -> Value
    doc: A dict of the options, as Python keeps them in attributes.
  - func: set_option(Module self, str name, Value value) -> ()
    call: .set_option
    doc: Checked as the constructor checks it. No tensor changes its shape.
  - func: attribute(Module self, str name) -> Value?
    call: .find_attribute
    doc: The parameter, buffer, child or option of that name, if there is one.

  - func: parameters(Module self, bool recurse=True) -> Tensor[]
  - func: named_parameters(Module self, bool recurse=True, bool remove_duplicate=True) -> Value
  - func: buffers(Module self, bool recurse=True) -> Tensor[]
  - func: named_buffers(Module self, bool recurse=True, bool remove_duplicate=True) -> Value
  - func: children(Module self) -> Module[]
  - func: named_children(Module self, bool remove_duplicate=True) -> Value
  - func: modules(Module self) -> Module[]
  - func: named_modules(Module self, bool remove_duplicate=True) -> Value
  - {func: "get_parameter(Module self, str path) -> Tensor?", call: .parameter}
  - {func: "get_buffer(Module self, str path) -> Tensor?", call: .buffer}
  - {func: "get_submodule(Module self, str path) -> Module", call: .child}

  - func: register_parameter(Module self, str path, Tensor? parameter) -> ()
    call: .register_parameter
    doc: >
      Adds or replaces it. The module holds this very tensor, with its requires_grad, so registering
      one twice ties the weights. Modules that the path lacks are made.
  - func: register_buffer(Module self, str path, Tensor? tensor, bool persistent=True) -> ()
    call: .register_buffer
  - func: add_module(Module self, str path, Module module) -> ()
    call: .add_module
    doc: Adds or replaces a child. Modules nest at most 200 deep, and never contain themselves.
  - func: remove(Module self, str name) -> ()
    call: .remove
    doc: Removes a parameter, a buffer or a child.

  - func: length(Module self) -> int
    doc: The number of children. An index counts them in order; a negative one from the end.
  - {func: "at(Module self, int index) -> Module", call: "nn::child_at"}
  - {func: "set_at(Module self, int index, Module module) -> ()", call: "nn::set_child_at"}
  - func: append(Module self, Module module) -> ()
  - func: append_parameter(Module self, Tensor parameter) -> ()
  - func: insert(Module self, int index, Module module) -> ()
    doc: Numbers the children anew, as pop does.
  - func: pop(Module self, int index=-1) -> Module
  - func: slice(Module self, int start=0, int? stop=None) -> Module
    doc: A Sequential, or else a ModuleList, that shares those children.

  - {func: "train(Module self, bool mode=True) -> ()", call: .train}
  - func: eval(Module self) -> ()
  - {func: is_training(Module self) -> bool, call: .is_training}
  - func: zero_grad(Module self, bool set_to_none=True) -> ()
  - func: requires_grad_(Module self, bool requires_grad=True) -> ()
  - func: reset_parameters(Module self) -> ()
    call: .reset_parameters
    doc: Initializes this layer's own tensors again.
  - func: to(Module self, Device? device=None, ScalarType? dtype=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> ()
    doc: >
      Converts in place; `dtype` applies to floating-point and complex tensors. Handles to
      parameters follow, except to or from the meta device. Buffers are replaced.
  - func: to_empty(Module self, Device device) -> ()
    doc: Moves the tensors without their values.
  - func: deep_copy(Module self) -> Module
    doc: What is tied or shared within the module is so in the copy. Callbacks are shared.

  - func: state_dict(Module self, bool keep_vars=False) -> Value
    doc: A dict of the parameters and persistent buffers, sharing their memory.
  - func: load_state_dict(Module self, Value state_dict, bool strict=True, bool assign=False) -> Value
    doc: >
      Returns a dict of "missing_keys" and "unexpected_keys"; with `strict`, any is an error. A
      misshapen tensor always is. The error names every such key, and nothing has changed.
