#include "nn/functional/sequences.h"

#include <numeric>

namespace torchc::functional {
namespace {

bool describes(const Tensor& batch_sizes, int64_t rows) {
  if (batch_sizes.dim() != 1 || batch_sizes.numel() == 0 || !batch_sizes.is_cpu() ||
      batch_sizes.scalar_type() != at::kLong) {
    return false;
  }
  const IntArrayRef sizes(batch_sizes.const_data_ptr<int64_t>(), batch_sizes.numel());
  return sizes.front() <= rows && sizes.back() > 0 &&
         std::ranges::is_sorted(sizes, std::greater()) &&
         std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) == rows;
}

void require_lengths(const Tensor& lengths, const Tensor& padded, bool batch_first, int64_t least) {
  require_rank("the padded input", padded, 2, INT64_MAX);
  require_shape("lengths", lengths, padded.size(batch_first ? 0 : 1));
  const int64_t most = padded.size(batch_first ? 1 : 0);
  if (lengths.lt(least).logical_or(lengths.gt(most)).any().item<bool>()) {
    fail(ErrorKind::Value, "lengths must be from {} to {}", least, most);
  }
}

}  // namespace

Packed Packed::of(const Value& tuple) {
  const Value::Items& parts = tuple.items();
  if (parts.size() != 4) {
    fail(ErrorKind::Type,
         "a packed sequence is (data, batch_sizes, sorted_indices, unsorted_indices)");
  }
  Packed packed{parts[0].to_tensor(), parts[1].to_tensor().contiguous(),
                parts[2].to_optional_tensor(), parts[3].to_optional_tensor()};
  if (!describes(packed.batch_sizes, packed.data.size(0))) {
    fail(ErrorKind::Value,
         "batch_sizes must be int64 on the CPU, never grow, and add up to the data's rows");
  }
  if (packed.sorted_indices.defined()) {
    require_shape("sorted_indices", packed.sorted_indices, packed.batch());
    if (!packed.unsorted_indices.defined()) {
      packed.unsorted_indices = packed.sorted_indices.argsort();
    }
  }
  return packed;
}

Value Packed::to_value() const {
  return Value::tuple({data, batch_sizes, sorted_indices, unsorted_indices});
}

Value pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                           bool enforce_sorted) {
  Tensor counts = lengths.to(at::kCPU, at::kLong);
  require_lengths(counts, input, batch_first, 1);
  Packed packed;
  Tensor sorted = input;
  if (!enforce_sorted) {
    std::tie(counts, packed.sorted_indices) = counts.sort(-1, true);
    packed.sorted_indices = packed.sorted_indices.to(input.device());
    packed.unsorted_indices = packed.sorted_indices.argsort();
    sorted = input.index_select(batch_first ? 0 : 1, packed.sorted_indices);
  }
  std::tie(packed.data, packed.batch_sizes) =
      at::_pack_padded_sequence(sorted, counts, batch_first);
  return packed.to_value();
}

Value pack_padded_sequence(const Tensor& input, IntArrayRef lengths, bool batch_first,
                           bool enforce_sorted) {
  return pack_padded_sequence(input, at::tensor(lengths), batch_first, enforce_sorted);
}

TensorPair pad_packed_sequence(const Value& sequence, bool batch_first, double padding_value,
                               std::optional<int64_t> total_length) {
  const Packed packed = Packed::of(sequence);
  const int64_t longest = packed.batch_sizes.size(0);
  if (total_length.value_or(longest) < longest) {
    fail(ErrorKind::Value, "total_length must be at least {}, not {}", longest, *total_length);
  }
  const auto [padded, lengths] = at::_pad_packed_sequence(
      packed.data, packed.batch_sizes, batch_first, padding_value, total_length.value_or(longest));
  if (!packed.unsorted_indices.defined()) return {padded, lengths};
  return {padded.index_select(batch_first ? 0 : 1, packed.unsorted_indices),
          lengths.index_select(0, packed.unsorted_indices.cpu())};
}

Value pack_sequence(at::TensorList sequences, bool enforce_sorted) {
  std::vector<int64_t> lengths;
  for (const Tensor& sequence : sequences) lengths.push_back(sequence.size(0));
  return pack_padded_sequence(at::pad_sequence(sequences), lengths, false, enforce_sorted);
}

std::vector<Tensor> unpad_sequence(const Tensor& padded_sequences, const Tensor& lengths,
                                   bool batch_first) {
  const Tensor counts = lengths.to(at::kCPU, at::kLong).contiguous();
  require_lengths(counts, padded_sequences, batch_first, 0);
  std::vector<Tensor> sequences = padded_sequences.unbind(batch_first ? 0 : 1);
  const auto* count = counts.const_data_ptr<int64_t>();
  for (Tensor& sequence : sequences) sequence = sequence.narrow(0, 0, *count++).clone();
  return sequences;
}

std::vector<Tensor> unpack_sequence(const Value& packed_sequences) {
  const auto [padded, lengths] = pad_packed_sequence(packed_sequences, true, 0, std::nullopt);
  return unpad_sequence(padded, lengths, true);
}

}  // namespace torchc::functional
