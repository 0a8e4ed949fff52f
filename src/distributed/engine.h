#pragma once

#include <unistd.h>

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "runtime/error.h"

namespace torchc::distributed {

// Gloo reports a lost peer with plain exceptions.
template <class Action>
auto reporting_peers(const Action& action) {
  try {
    return action();
  } catch (const c10::Error&) {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Error(ErrorKind::Distributed, error.what());
  }
}

// c10d's group, made to fail where that would hang.
class Engine final : public c10d::ProcessGroup {
 public:
  using ProcessGroup::ProcessGroup;

  // A forked child has none of its threads.
  [[nodiscard]] bool is_inherited() const { return getpid() != owner_; }
  [[nodiscard]] bool has_failed() const { return failure_.has_value(); }

  // Runs a call on the group. Neither Gloo nor NCCL can go on once it has lost a peer.
  void watch(c10::function_ref<void()> call);

  c10::intrusive_ptr<c10d::Work> allreduce(std::vector<at::Tensor>& tensors,
                                           const c10d::AllreduceOptions& options) override;

 private:
  pid_t owner_ = getpid();
  std::optional<Error> failure_;
};

}  // namespace torchc::distributed
