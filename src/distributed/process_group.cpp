#include "distributed/process_group.h"

#include "cuda/devices.h"
#include "distributed/rendezvous.h"
#include "runtime/names.h"

namespace torchc::distributed {
namespace {

template <class Start>
void complete(Engine& engine, const Start& start) {
  const at::NoGradGuard no_grad;
  engine.watch([&] { start()->wait(); });
}

// The engines treat a tensor as one run of memory.
at::Tensor plain(const at::Tensor& tensor) {
  if (tensor.layout() != at::kStrided || tensor.is_nested() || tensor.is_quantized()) {
    fail(ErrorKind::Value, "only dense tensors can be sent between processes");
  }
  return tensor.detach().resolve_conj().resolve_neg().contiguous();
}

// The engines know only some dtypes, and copying needs none.
at::Tensor bytes_of(const at::Tensor& plain_tensor) {
  return plain_tensor.as_strided({plain_tensor.numel()}, {1}).view(at::kByte);
}

void write_back(const at::Tensor& tensor, const at::Tensor& received) {
  if (!tensor.is_alias_of(received)) tensor.detach().copy_(received);
  // The engines write through pointers, which what watches a tensor's version would miss.
  if (!tensor.is_inference()) tensor.unsafeGetTensorImpl()->bump_version();
}

c10d::ReduceOp reduction_named(std::string_view name) {
  using enum c10d::ReduceOp::RedOpType;
  for (const auto& [known, op] : {std::pair{"sum", SUM},
                                  {"avg", SUM},
                                  {"product", PRODUCT},
                                  {"min", MIN},
                                  {"max", MAX},
                                  {"band", BAND},
                                  {"bor", BOR},
                                  {"bxor", BXOR}}) {
    if (name == known) return op;
  }
  fail(ErrorKind::Value, "op must be sum, avg, product, min, max, band, bor or bxor, not '{}'",
       name);
}

// What the engine adds up: complex numbers go as pairs of reals, which is right only for sums.
at::Tensor reducible(const at::Tensor& tensor, std::string_view op) {
  if (op == "avg" && !tensor.is_floating_point() && !tensor.is_complex()) {
    fail(ErrorKind::Type, "op 'avg' needs a floating-point tensor");
  }
  if (!tensor.is_complex()) return tensor;
  if (op != "sum" && op != "avg")
    fail(ErrorKind::Type, "op '{}' is not defined for complex tensors", op);
  return at::view_as_real(tensor);
}

void require_same(const at::Tensor& mine, const at::Tensor& theirs, int64_t their_rank) {
  if (mine.equal(theirs)) return;
  fail(ErrorKind::Distributed, "the ranks' calls differ: this is {}, but rank {} has {}",
       static_cast<const char*>(mine.const_data_ptr()), their_rank,
       static_cast<const char*>(theirs.const_data_ptr()));
}

int checked_tag(int64_t tag) {
  if (tag < 0 || tag > INT32_MAX)
    fail(ErrorKind::Value, "tag must be from 0 to {}, not {}", INT32_MAX, tag);
  return static_cast<int>(tag);
}

}  // namespace

ProcessGroup::ProcessGroup(Joined joined)
    : Object(kTypeName), group_(std::move(joined.group)), compares_calls_(joined.compares_calls) {}

ProcessGroup::~ProcessGroup() {
  if (group_->is_inherited()) {
    // Its destructor would wait for the parent's threads.
    std::ignore = group_.release();
    return;
  }
  try {
    // NCCL warns if it is dropped without one of these. A shutdown waits for the peers.
    if (is_nccl()) group_->has_failed() ? group_->abort() : group_->shutdown();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The peers may be gone, and there is no one to tell.
  }
}

std::shared_ptr<ProcessGroup> ProcessGroup::make(std::string_view address, int64_t port,
                                                 int64_t rank, int64_t world_size,
                                                 std::string_view backend, double timeout) {
  const Rendezvous settings{std::string(address), port,   rank, world_size,
                            std::string(backend), timeout};
  return std::make_shared<ProcessGroup>(reporting_peers([&] { return join(settings); }));
}

std::shared_ptr<ProcessGroup> ProcessGroup::from_environment(std::string_view backend,
                                                             double timeout) {
  const Rendezvous settings = Rendezvous::from_environment(backend, timeout);
  return std::make_shared<ProcessGroup>(reporting_peers([&] { return join(settings); }));
}

int64_t ProcessGroup::rank() const { return group_->getRank(); }

int64_t ProcessGroup::world_size() const { return group_->getSize(); }

bool ProcessGroup::is_nccl() const { return group_->getBackendType() == c10d::ProcessGroup::NCCL; }

int ProcessGroup::checked_rank(int64_t rank, const char* name) const {
  if (rank < 0 || rank >= world_size()) {
    fail(ErrorKind::Value, "{} must be a rank from 0 to {}, not {}", name, world_size() - 1, rank);
  }
  return static_cast<int>(rank);
}

int ProcessGroup::checked_peer(int64_t rank, const char* name) const {
  if (rank == this->rank()) fail(ErrorKind::Value, "{} must be another rank than this one", name);
  return checked_rank(rank, name);
}

// Gloo sends and receives host memory only.
at::Tensor ProcessGroup::sendable(const at::Tensor& tensor) const {
  return is_nccl() ? plain(tensor) : plain(tensor).cpu();
}

// A call in words, as a tensor of one size for every call. A digest stands for what does not fit.
at::Tensor ProcessGroup::described(std::string_view call, at::TensorList tensors) const {
  constexpr size_t kShown = 112;
  std::string text(call);
  for (const at::Tensor& tensor : tensors) {
    text += fmt::format(" {}[{}]", name_of(tensor.scalar_type()), fmt::join(tensor.sizes(), ", "));
    // The device decides which engine waits for the others.
    if (is_nccl()) text += tensor.is_cuda() ? " on cuda" : " on cpu";
  }
  const std::string digest = fmt::format("{:016x}", std::hash<std::string>()(text));
  text.resize(kShown - 1);
  text += '\0' + digest;
  return at::from_blob(text.data(), {std::ssize(text)}, at::kByte).clone();
}

void ProcessGroup::require_same_everywhere(const at::Tensor& descriptions) const {
  std::vector mine = {descriptions};
  std::vector<std::vector<at::Tensor>> all = {
      at::empty({world_size(), descriptions.size(0), descriptions.size(1)}, at::kByte).unbind()};
  complete(*group_, [&] { return group_->allgather(all, mine); });
  for (int64_t rank = 0; rank < world_size(); ++rank) {
    if (descriptions.equal(all[0][rank])) continue;
    for (int64_t row = 0; row < descriptions.size(0); ++row)
      require_same(descriptions[row], all[0][rank][row], rank);
  }
}

void ProcessGroup::require_agreement(std::string_view call, at::TensorList tensors) const {
  if (compares_calls_) require_same_everywhere(described(call, tensors).unsqueeze(0));
}

void ProcessGroup::require_agreement_on_each(
    std::string_view call, c10::ArrayRef<std::pair<std::string, at::Tensor>> named) const {
  require_agreement(fmt::format("{} of {} tensors", call, named.size()), {});
  if (!compares_calls_ || named.empty()) return;
  std::vector<at::Tensor> descriptions;
  for (const auto& [words, tensor] : named) descriptions.push_back(described(words, tensor));
  require_same_everywhere(at::stack(descriptions));
}

void ProcessGroup::all_reduce(const at::Tensor& tensor, std::string_view op) const {
  c10d::AllreduceOptions options;
  options.reduceOp = reduction_named(op);
  const at::Tensor buffer = plain(tensor);
  std::vector tensors = {reducible(buffer, op)};
  require_agreement(fmt::format("all_reduce {}", op), tensor);
  complete(*group_, [&] { return group_->allreduce(tensors, options); });
  if (op == "avg") buffer.div_(world_size());
  write_back(tensor, buffer);
}

void ProcessGroup::broadcast(const at::Tensor& tensor, int64_t source) const {
  c10d::BroadcastOptions options;
  options.rootRank = checked_rank(source, "source");
  const at::Tensor buffer = plain(tensor);
  std::vector tensors = {bytes_of(buffer)};
  require_agreement(fmt::format("broadcast from {}", source), tensor);
  complete(*group_, [&] { return group_->broadcast(tensors, options); });
  write_back(tensor, buffer);
}

std::vector<at::Tensor> ProcessGroup::all_gather(const at::Tensor& tensor) const {
  const at::Tensor mine = plain(tensor);
  std::vector inputs = {bytes_of(mine)};
  std::vector<at::Tensor> gathered;
  std::vector<std::vector<at::Tensor>> outputs(1);
  for (int64_t rank = 0; rank < world_size(); ++rank) {
    outputs[0].push_back(bytes_of(gathered.emplace_back(at::empty(mine.sizes(), mine.options()))));
  }
  require_agreement("all_gather", tensor);
  complete(*group_, [&] { return group_->allgather(outputs, inputs); });
  return gathered;
}

at::Tensor ProcessGroup::reduce_scatter(at::TensorList tensors, std::string_view op) const {
  if (std::cmp_not_equal(tensors.size(), world_size())) {
    fail(ErrorKind::Value, "expected one tensor for each of the {} ranks, but got {}", world_size(),
         tensors.size());
  }
  c10d::ReduceScatterOptions options;
  options.reduceOp = reduction_named(op);
  std::vector<std::vector<at::Tensor>> inputs(1);
  for (const at::Tensor& tensor : tensors) inputs[0].push_back(reducible(plain(tensor), op));
  const at::Tensor result = at::empty_like(plain(tensors[rank()]));
  std::vector outputs = {reducible(result, op)};
  require_agreement(fmt::format("reduce_scatter {}", op), tensors);
  complete(*group_, [&] { return group_->reduce_scatter(outputs, inputs, options); });
  return op == "avg" ? result.div_(world_size()) : result;
}

void ProcessGroup::barrier() const {
  c10d::BarrierOptions options;
  options.device = is_nccl() ? cuda::resolve({}) : at::Device(at::kCPU);
  if (is_nccl()) options.device_ids = {options.device->index()};
  require_agreement("barrier", {});
  complete(*group_, [&] { return group_->barrier(options); });
}

void ProcessGroup::send(const at::Tensor& tensor, int64_t destination, int64_t tag) const {
  const int peer = checked_peer(destination, "destination");
  std::vector tensors = {sendable(tensor)};
  require_agreement_with(peer, checked_tag(tag), tensor);
  complete(*group_, [&] { return group_->send(tensors, peer, checked_tag(tag)); });
}

void ProcessGroup::receive(const at::Tensor& tensor, int64_t source, int64_t tag) const {
  const int peer = checked_peer(source, "source");
  std::vector tensors = {sendable(tensor)};
  require_agreement_with(peer, checked_tag(tag), tensor);
  complete(*group_, [&] { return group_->recv(tensors, peer, checked_tag(tag)); });
  write_back(tensor, tensors[0]);
}

void ProcessGroup::require_agreement_with(int peer, int tag, const at::Tensor& tensor) const {
  if (!compares_calls_) return;
  std::vector mine = {described("a message of", tensor)};
  std::vector theirs = {at::empty_like(mine[0])};
  complete(*group_, [&] {
    auto sending = group_->send(mine, peer, tag);
    group_->recv(theirs, peer, tag)->wait();
    return sending;
  });
  require_same(mine[0], theirs[0], peer);
}

}  // namespace torchc::distributed
