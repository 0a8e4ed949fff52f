doc: >
  The functions of `torch` that differ from any operator. Each takes the place of an operator of the
  same name. Others, such as einsum, meshgrid and split, are operators.
namespace: torch
implemented_in: functional
includes: [nn/functional/composites.h]
entries:
  - func: stft(Tensor input, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, bool center=True, str pad_mode="reflect", bool normalized=False, bool? onesided=None, bool? return_complex=None, bool? align_to_window=None) -> Tensor
  - func: unique(Tensor input, bool sorted=True, bool return_inverse=False, bool return_counts=False, int? dim=None) -> Value
    doc: A tensor, or a tuple of it and whatever else is asked for.
  - func: unique_consecutive(Tensor input, bool return_inverse=False, bool return_counts=False, int? dim=None) -> Value
  - func: norm(Tensor input, float? p=None, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
  - func: norm.str(Tensor input, str p, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
    doc: Its p is "fro" or "nuc".
  - func: tensordot(Tensor a, Tensor b, int dims=2) -> Tensor
  - func: tensordot.lists(Tensor a, Tensor b, Value dims) -> Tensor
    doc: With a pair of lists of dimensions.
  - func: cdist(Tensor x1, Tensor x2, float p=2.0, str compute_mode="use_mm_for_euclid_dist_if_necessary") -> Tensor
  - func: broadcast_shapes(Value[] shapes) -> int[]
  - func: unravel_index(Tensor indices, int[1] shape) -> Tensor[]
