#pragma once

#include "runtime/value.h"

namespace torchc::distributed {

class Engine;
struct Joined;

// Each collective returns when its result is in place.
class ProcessGroup : public Object {
 public:
  static constexpr std::string_view kTypeName = "process group";

  explicit ProcessGroup(Joined joined);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup() override;

  static std::shared_ptr<ProcessGroup> make(std::string_view address, int64_t port, int64_t rank,
                                            int64_t world_size, std::string_view backend,
                                            double timeout);
  static std::shared_ptr<ProcessGroup> from_environment(std::string_view backend, double timeout);

  [[nodiscard]] const c10::intrusive_ptr<Engine>& engine() const { return group_; }
  [[nodiscard]] int64_t rank() const;
  [[nodiscard]] int64_t world_size() const;

  void all_reduce(const at::Tensor& tensor, std::string_view op) const;
  void broadcast(const at::Tensor& tensor, int64_t source) const;
  [[nodiscard]] std::vector<at::Tensor> all_gather(const at::Tensor& tensor) const;
  [[nodiscard]] at::Tensor reduce_scatter(at::TensorList tensors, std::string_view op) const;
  void barrier() const;
  void send(const at::Tensor& tensor, int64_t destination, int64_t tag) const;
  void receive(const at::Tensor& tensor, int64_t source, int64_t tag) const;

  // As require_agreement, for many tensors, each with its own words.
  void require_agreement_on_each(std::string_view call,
                                 c10::ArrayRef<std::pair<std::string, at::Tensor>> named) const;

 private:
  [[nodiscard]] bool is_nccl() const;
  [[nodiscard]] int checked_rank(int64_t rank, const char* name) const;
  [[nodiscard]] int checked_peer(int64_t rank, const char* name) const;
  [[nodiscard]] at::Tensor sendable(const at::Tensor& tensor) const;

  [[nodiscard]] at::Tensor described(std::string_view call, at::TensorList tensors) const;
  void require_same_everywhere(const at::Tensor& descriptions) const;
  // Fails on every rank, naming a difference, unless all are making this call with tensors of the
  // same dtypes and shapes. Gloo would end the process, and NCCL would wait for ever.
  void require_agreement(std::string_view call, at::TensorList tensors) const;
  void require_agreement_with(int peer, int tag, const at::Tensor& tensor) const;

  c10::intrusive_ptr<Engine> group_;
  bool compares_calls_;
};

}  // namespace torchc::distributed
