doc: Whole models that Python saved, as modules.
namespace: model
implemented_in: model
includes: [model/load.h]
entries:
  - func: load(str path, Device? device=None) -> Module
    doc: >-
      Reads a torch.export.save file or a TorchScript one, whatever its name, onto `device` or else
      the CPU. What cannot be run is refused here, by name. It never runs native code from the file.
      Threads may call the module at once.
  - func: load_bytes(Value data, Device? device=None) -> Module
    doc: Like torchc_model_load, from bytes or a uint8 tensor.
  - func: load_aoti(str path, Device? device=None, str name="model") -> Module
    doc: >-
      Loads the model of that name from an AOTInductor package. This runs the package's native code.
      The device must be of the kind that it was compiled for.
  - func: signature(Module module) -> str
    doc: What a loaded model takes and returns, with one line for each method or condition.
