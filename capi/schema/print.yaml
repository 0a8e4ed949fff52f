doc: Printed forms, identical to Python's repr.
namespace: print
implemented_in: print
includes: [print/options.h, print/repr.h]
entries:
  - handle: Spelling
    c_name: spelling
    cpp: print::Spelling
    include: print/spelling.h
    doc: How a language writes keywords in printed forms. It never changes, so threads may share it.

  - func: >
      spelling::new(str assign="=", str true_word="True", str false_word="False",
      str none_word="None", str enum_prefix="torch.", str quote="'", str key_separator=": ",
      bool tuples_as_lists=False) -> Spelling
    call: print::Spelling::make
    doc: The defaults are Python's, as is the spelling None.

  - func: tensor::repr(Tensor self, Spelling? spelling=None) -> str
    call: print::tensor_repr
    doc: A large tensor is summarised, and only the elements shown are read.
  - func: value::repr(Value self, Spelling? spelling=None) -> str

  - func: >
      set_options(int? precision=None, float? threshold=None, int? edgeitems=None,
      int? linewidth=None, str? profile=None, bool? sci_mode=None) -> ()
    doc: Python's set_printoptions, for the whole process.
  - func: get_options() -> Value
