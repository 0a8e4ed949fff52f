# The public forward overloads that are not compared by value. The run fails if one is missing from
# here, or if one that is here gives values to compare.
#
# check: no_cpu_kernel   the dispatcher must confirm it; only the error is compared
#        no_values       no sample may give values; errors and empty results are compared
#        all_but_values  some sample must succeed; dtypes, shapes, strides and aliasing are compared

- reason: It runs only on a GPU.
  check: no_cpu_kernel
  overloads:
    - addmm.dtype
    - addmm.dtype_out
    - baddbmm.dtype
    - baddbmm.dtype_out
    - batch_norm_elemt
    - batch_norm_elemt.out
    - batch_norm_gather_stats
    - batch_norm_gather_stats_with_counts
    - batch_norm_stats
    - bmm.dtype
    - bmm.dtype_out
    - conv_depthwise3d
    - cudnn_affine_grid_generator
    - cudnn_batch_norm
    - cudnn_batch_norm.out
    - cudnn_convolution
    - cudnn_convolution.out
    - cudnn_convolution_add_relu
    - cudnn_convolution_relu
    - cudnn_convolution_transpose
    - cudnn_grid_sampler
    - miopen_batch_norm
    - miopen_convolution
    - miopen_convolution_add_relu
    - miopen_convolution_relu
    - miopen_convolution_transpose
    - miopen_ctc_loss
    - miopen_ctc_loss.Tensor
    - miopen_depthwise_convolution
    - miopen_rnn
    - mm.dtype
    - mm.dtype_out
    - record_stream

- reason: Pinned memory needs an accelerator.
  check: no_values
  overloads: [pin_memory]

- reason: It is a hook for back ends outside LibTorch, and always fails in it.
  check: no_values
  overloads: [convolution_overrideable]

- reason: It needs a sparse tensor, yet LibTorch has no sparse kernel for it.
  check: no_values
  overloads: [indices_copy, values_copy]

- reason: It gives nothing, or an empty tensor.
  check: no_values
  overloads: [set_, sym_constrain_range, sym_constrain_range_for_size]

- reason: Its result is uninitialized memory.
  check: all_but_values
  overloads:
    - empty.memory_format
    - empty.out
    - empty_like
    - empty_permuted
    - empty_quantized
    - empty_strided
    - new_empty
    - new_empty_strided

- reason: Its result holds addresses. The operators that take that result are compared.
  check: all_but_values
  overloads:
    - fbgemm_pack_gemm_matrix_fp16
    - fbgemm_pack_quantized_matrix
    - fbgemm_pack_quantized_matrix.KN

- reason: Its last result is a work space that is only partly written. lstm.input runs it.
  check: all_but_values
  overloads: [mkldnn_rnn_layer]
