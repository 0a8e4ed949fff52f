// torch.nn.utils.rnn: batches of sequences that differ in length.
#pragma once

#include "nn/functional/common.h"

namespace torchc::functional {

// Python's PackedSequence. As a value it is a tuple of these four; the indices may be None.
struct Packed {
  Tensor data;
  Tensor batch_sizes;
  Tensor sorted_indices;
  Tensor unsorted_indices;

  // Checks the parts against each other, which LibTorch's kernels do not.
  static Packed of(const Value& tuple);
  [[nodiscard]] Value to_value() const;
  [[nodiscard]] int64_t batch() const { return *batch_sizes.const_data_ptr<int64_t>(); }
};

Value pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                           bool enforce_sorted);
Value pack_padded_sequence(const Tensor& input, IntArrayRef lengths, bool batch_first,
                           bool enforce_sorted);
TensorPair pad_packed_sequence(const Value& sequence, bool batch_first, double padding_value,
                               std::optional<int64_t> total_length);
Value pack_sequence(at::TensorList sequences, bool enforce_sorted);
std::vector<Tensor> unpad_sequence(const Tensor& padded_sequences, const Tensor& lengths,
                                   bool batch_first);
std::vector<Tensor> unpack_sequence(const Value& packed_sequences);

}  // namespace torchc::functional
