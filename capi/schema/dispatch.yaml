doc: Any operator in LibTorch's dispatcher, by name.
namespace: dispatch
implemented_in: dispatch
includes: [dispatch/call.h]
entries:
  - func: call(str name, Value? arguments=None, Value? keywords=None) -> Value
    doc: >
      Calls "add.Tensor", "my_library::my_op" or the like with a tuple of arguments and a dict of
      keywords; the rest take their defaults. A name with no overload takes the first that fits,
      and ".default" is the overload with no name. Several results come as a tuple.
  - func: schemas(str name) -> str[]
    doc: The schema of each overload that the name stands for.
  - func: load_library(str path) -> ()
    doc: Loads a shared library of custom operators. This runs its native code.
