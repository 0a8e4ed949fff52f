doc: >
  torch.nn.utils.rnn; pad_sequence is an operator. A packed sequence is the tuple (data, batch_sizes,
  sorted_indices, unsorted_indices).
namespace: rnn
implemented_in: functional
includes: [nn/functional/sequences.h]
entries:
  - func: pack_padded_sequence(Tensor input, Tensor lengths, bool batch_first=False, bool enforce_sorted=True) -> Value
  - func: pack_padded_sequence.IntList(Tensor input, int[] lengths, bool batch_first=False, bool enforce_sorted=True) -> Value
  - func: pad_packed_sequence(Value sequence, bool batch_first=False, float padding_value=0.0, int? total_length=None) -> (Tensor padded, Tensor lengths)
  - func: pack_sequence(Tensor[] sequences, bool enforce_sorted=True) -> Value
  - func: unpack_sequence(Value packed_sequences) -> Tensor[]
  - func: unpad_sequence(Tensor padded_sequences, Tensor lengths, bool batch_first=False) -> Tensor[]
