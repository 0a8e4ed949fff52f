doc: Containers of modules and of parameters. torchc/module.h has their methods.
namespace: nn
implemented_in: nn
entries:
  - module: Sequential(Module[] modules=[])
  - module: Sequential.named(Value? modules)
    doc: From a dict.
  - {module: "ModuleList(Module[] modules=[])", call: "nn::module_container"}
  - {module: "ModuleDict(Value? modules=None)", call: "nn::module_container"}
  - {module: "ParameterList(Tensor[] values=[])", call: "nn::parameter_container"}
  - {module: "ParameterDict(Value? parameters=None)", call: "nn::parameter_container"}
