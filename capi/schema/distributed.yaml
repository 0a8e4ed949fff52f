doc: Several processes, on PyTorch's c10d. Every rank must make the same calls, with the same shapes.
namespace: process_group
implemented_in: distributed
includes: [distributed/data_parallel.h]
entries:
  - handle: ProcessGroup
    c_name: process_group
    cpp: std::shared_ptr<distributed::ProcessGroup>
    include: distributed/process_group.h
    doc: Processes that compute together. It serves one call at a time.

  - func: new(str address, int port, int rank, int world_size, str backend="gloo", float timeout=600) -> ProcessGroup
    call: distributed::ProcessGroup::make
    doc: >
      Waits for all ranks. Rank 0 listens at `address` alone, and Gloo only on the interface
      that leads there. `backend` is "gloo", or "nccl", which leaves only CPU tensors to Gloo.
      Joining, and each later call, fails if a peer does not answer within `timeout` seconds.
  - func: from_environment(str backend="gloo", float timeout=600) -> ProcessGroup
    call: distributed::ProcessGroup::from_environment
    doc: With the MASTER_ADDR, MASTER_PORT, RANK and WORLD_SIZE that torchrun sets.
  - {func: rank(ProcessGroup self) -> int, call: .rank}
  - {func: world_size(ProcessGroup self) -> int, call: .world_size}

  - func: all_reduce(ProcessGroup self, Tensor(a!) tensor, str op="sum") -> ()
    call: .all_reduce
    doc: op is sum, avg, product, min, max, band, bor or bxor.
  - {func: "broadcast(ProcessGroup self, Tensor(a!) tensor, int source=0) -> ()", call: .broadcast}
  - func: all_gather(ProcessGroup self, Tensor tensor) -> Tensor[]
    call: .all_gather
  - func: reduce_scatter(ProcessGroup self, Tensor[] tensors, str op="sum") -> Tensor
    call: .reduce_scatter
    doc: Rank i gets the reduction of every rank's item i.
  - {func: barrier(ProcessGroup self) -> (), call: .barrier}
  - {func: "send(ProcessGroup self, Tensor tensor, int destination, int tag=0) -> ()", call: .send}
  - {func: "receive(ProcessGroup self, Tensor(a!) tensor, int source, int tag=0) -> ()", call: .receive}

  - module: >
      distributed::DistributedDataParallel(Module module, ProcessGroup process_group, *,
      float? bucket_cap_mb=None, bool find_unused_parameters=False,
      bool gradient_as_bucket_view=False, bool forward_sync_buffers=True, bool init_sync=True)
    doc: >
      Copies rank 0's parameters and buffers to all ranks. Each forward then copies its buffers
      again, and each backward averages the gradients.
  - func: distributed::set_gradient_sync(Module module, bool enabled) -> ()
    doc: While it is off, gradients only accumulate, as under Python's no_sync.
