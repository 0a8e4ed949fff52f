doc: Files of tensors and nested data, as Python saves and loads them.
namespace: io
implemented_in: io
includes: [io/files.h]
entries:
  - func: load(str path, Device? device=None) -> Value
    doc: >-
      Reads a torch.save, safetensors, .npy or .npz file, or the JSON index of a sharded checkpoint,
      whatever its name. It builds only data, and runs no code. Tensors go to `device`, or else to
      the CPU, wherever they were saved; "meta" reads only their shapes. They own their memory, so
      the file may then change or go.
  - func: load_mapped(str path) -> Value
    doc: >-
      Like torchc_io_load to the CPU, but tensors view the file where they can, and are read when
      used. Writing to them leaves the file alone. While they live it may be deleted, or replaced
      by torchc_io_save; if it is rewritten in place, as by torch.save, they change or the process
      is killed.
  - func: load_bytes(Value data, Device? device=None) -> Value
    doc: Like torchc_io_load, from bytes or a uint8 tensor.
  - func: load_metadata(str path) -> Value
    doc: The dict in a safetensors file's header, or in an index. Other formats give an empty one.
  - func: file_format(str path) -> str
    doc: >-
      Which of "torch", "torch_legacy", "safetensors", "shard_index", "npy" and "npz" a file is; or,
      for a model, "torchscript" or "pt2".
  - func: save(Value data, str path, str? format=None) -> ()
    doc: >-
      `format` is "torch" (any nested data), "safetensors" or "npz" (a dict of tensors), or "npy"
      (one tensor). By default the extension decides, and any other extension means "torch". The
      old file stays whole until the new one is complete.
  - func: save_safetensors(Value tensors, str path, Value? metadata=None) -> ()
    doc: Like torchc_io_save, with a dict of strings for the header.
  - func: save_bytes(Value data, str format="torch", Value? metadata=None) -> Value
    doc: The bytes that torchc_io_save would write. Only safetensors takes metadata.
