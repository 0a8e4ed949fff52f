doc: Batches of indices and of tensors, in the order that Python's DataLoader gives for a seed.
namespace: data
implemented_in: data
includes: [data/split.h]
entries:
  - handle: Sampler
    c_name: sampler
    cpp: std::shared_ptr<data::Sampler>
    include: data/sampler.h
    doc: It serves one call at a time.

  - handle: DataLoader
    c_name: data_loader
    cpp: std::shared_ptr<data::DataLoader>
    include: data/data_loader.h
    doc: It serves one call at a time.

  - sampler: Sampler(int length, int batch_size=1, bool shuffle=False, bool drop_last=False, Generator? generator=None, *, int? num_replicas=None, int rank=0, int seed=0, bool pad_shards=True)
    call: data::make_sampler
    doc: >
      Batches of the indices below `length`, for a loader over the host's own data. With
      `num_replicas` it gives shard `rank` as DistributedSampler does: shuffled by `seed` and the
      epoch, and made as long as the other shards by repeating indices or, without `pad_shards`, by
      leaving some out.
  - func: sampler::next(Sampler self) -> int[]?
    call: .next
    doc: None ends an epoch; the call after that starts the next.
  - func: sampler::begin_epoch(Sampler self) -> ()
    call: .begin_epoch
    doc: Leaves the epoch in progress and starts the next, unless that one was just loaded.
  - {func: "sampler::length(Sampler self) -> int", call: .length, doc: The batches in an epoch.}
  - func: sampler::set_epoch(Sampler self, int epoch) -> ()
    call: .set_epoch
    doc: The number of the next epoch to start. Epochs count up from 0 by themselves.
  - func: sampler::state_dict(Sampler self) -> Value
    call: .state_dict
    doc: The place in the epoch, its order, and the state of the sampler's own generator.
  - {func: "sampler::load_state_dict(Sampler self, Value state_dict) -> ()", call: .load_state_dict, doc: A failure changes nothing.}

  - data_loader: DataLoader(Tensor[] tensors, int batch_size=1, bool shuffle=False, bool drop_last=False, Generator? generator=None, *, Tensor? indices=None, int? num_replicas=None, int rank=0, int seed=0, bool pad_shards=True)
    call: data::make_data_loader
    doc: >
      Batches of the rows of `tensors`, or of those that `indices` names. The other arguments and
      the methods are the sampler's.
  - func: data_loader::next(DataLoader self) -> Tensor[]?
    call: .next_tensors
    doc: A copy of the batch's rows from each tensor. None ends an epoch.
  - func: data_loader::next.pair(DataLoader self) -> (Tensor? input, Tensor? target)
    call: .next_pair
    doc: The same for a loader over two tensors.
  - {func: "data_loader::begin_epoch(DataLoader self) -> ()", call: .begin_epoch}
  - {func: "data_loader::length(DataLoader self) -> int", call: .length}
  - {func: "data_loader::set_epoch(DataLoader self, int epoch) -> ()", call: .set_epoch}
  - {func: "data_loader::state_dict(DataLoader self) -> Value", call: .state_dict}
  - {func: "data_loader::load_state_dict(DataLoader self, Value state_dict) -> ()", call: .load_state_dict}

  - func: random_split(int length, float[] lengths, Generator? generator=None) -> Tensor[]
    doc: The indices of each part. `lengths` add up to `length`, or are fractions that add up to 1.
