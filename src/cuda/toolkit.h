// The little that needs CUDA's own headers. Without them, each of these fails as unavailable.
#pragma once

#include <c10/core/Device.h>
#include <c10/util/intrusive_ptr.h>

#include <chrono>
#include <functional>
#include <string>

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace torchc::cuda::toolkit {

bool is_built();

std::string device_name(c10::Device device);

// Captures the kernels that `launch` queues on the current device, without running them. Calling
// the result runs them all, on the stream that is current then.
std::function<void()> capture_graph(const std::function<void()>& launch);

c10::intrusive_ptr<c10d::Backend> make_nccl(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                            int world_size, std::chrono::milliseconds timeout);

}  // namespace torchc::cuda::toolkit
