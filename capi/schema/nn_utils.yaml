doc: torch.nn.utils. A Value of parameters is a tensor, or a list or dict of them.
namespace: nn_utils
implemented_in: nn
includes: [nn/utils.h, optim/clipping.h]
entries:
  - func: clip_grad_norm_(Value parameters, float max_norm, float norm_type=2.0, bool error_if_nonfinite=False) -> Tensor
    call: optim::clip_grad_norm_
    doc: Scales the gradients so that their joint norm is at most `max_norm`. Returns the norm before.
  - func: clip_grad_value_(Value parameters, float clip_value) -> ()
    call: optim::clip_grad_value_
  - func: get_total_norm(Value tensors, float norm_type=2.0, bool error_if_nonfinite=False) -> Tensor
    call: optim::get_total_norm
    doc: The norm of all their elements together.
  - func: clip_grads_with_norm_(Value parameters, float max_norm, Tensor total_norm) -> ()
    call: optim::clip_grads_with_norm_
    doc: The scaling of clip_grad_norm_, for a norm that is known.

  - func: parameters_to_vector(Tensor[] parameters) -> Tensor
  - func: vector_to_parameters(Tensor vec, Tensor[] parameters) -> ()
    doc: Copies the values in. The vector must have exactly as many elements as the parameters.

  - func: weight_norm(Module module, str name="weight", int? dim=0) -> ()
    doc: >
      Replaces that parameter with the two that end in _g and _v, a length and a direction, from
      which each use computes it. With a `dim` of None or -1, the whole tensor has one length.
  - func: remove_weight_norm(Module module, str name="weight") -> ()
  - func: spectral_norm(Module module, str name="weight", int n_power_iterations=1, float eps=1e-12, int? dim=None) -> ()
    doc: >
      Renames that parameter to end in _orig; each use divides it by its largest singular value.
      Calls in training mode refine the estimate, in the buffers that end in _u and _v.
  - func: remove_spectral_norm(Module module, str name="weight") -> ()
