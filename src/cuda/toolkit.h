// The little that needs CUDA's own headers. Without them, each of these fails as unavailable.
#pragma once

#include <c10/core/Stream.h>
#include <c10/util/intrusive_ptr.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace torchc::cuda::toolkit {

bool is_built();

std::string device_name(c10::Device device);

// Two streams of the current device. Graphs that are captured on the same ones share cuBLAS's
// workspaces, so they must not run at once, and from LibTorch 2.14 on must be destroyed together.
class GraphStreams;
std::shared_ptr<const GraphStreams> take_graph_streams();

// Queues kernels on the first stream, which is current. It may fork to the second, and must then
// join it again.
using Launch = std::function<void(c10::Stream, c10::Stream)>;

// Captures the kernels that `launch` queues on the current device, without running them. Calling
// the result runs them all, on the stream that is current then.
std::function<void()> capture_graph(const std::shared_ptr<const GraphStreams>& streams,
                                    const Launch& launch);

c10::intrusive_ptr<c10d::Backend> make_nccl(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                            int world_size, std::chrono::milliseconds timeout);

}  // namespace torchc::cuda::toolkit
