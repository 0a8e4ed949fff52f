#include "cuda/toolkit.h"

#include <torch/csrc/distributed/c10d/Backend.hpp>

#include "runtime/error.h"

#ifdef TORCHC_CUDA_TOOLKIT

#define USE_C10D_NCCL
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>
#include <mutex>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include "runtime/no_warnings.h"

namespace torchc::cuda::toolkit {

bool is_built() { return true; }

std::string device_name(c10::Device device) {
  return at::cuda::getDeviceProperties(device.index())->name;
}

namespace {

std::mutex capturing_turn;

}  // namespace

class GraphStreams {
 public:
  GraphStreams() = default;
  GraphStreams(const GraphStreams&) = delete;
  GraphStreams& operator=(const GraphStreams&) = delete;
  ~GraphStreams() {
    const std::scoped_lock lock(idle().mutex);
    for (const c10::cuda::CUDAStream& stream : {side, main})
      idle().streams[stream.device_index()].push_back(stream);
  }

  const c10::cuda::CUDAStream main = take();
  const c10::cuda::CUDAStream side = take();

 private:
  // LibTorch keeps a workspace for each stream that it has seen, so these are used again.
  struct Idle {
    std::mutex mutex;
    std::map<c10::DeviceIndex, std::vector<c10::cuda::CUDAStream>> streams;
  };

  static Idle& idle() {
    // Never destroyed: graphs can outlive static destructors.
    static auto* const kIdle = new Idle;
    return *kIdle;
  }

  // One from LibTorch's pool may be carrying another caller's work.
  static c10::cuda::CUDAStream take() {
    const c10::DeviceIndex device = c10::cuda::current_device();
    const std::scoped_lock lock(idle().mutex);
    std::vector<c10::cuda::CUDAStream>& streams = idle().streams[device];
    if (streams.empty()) {
      cudaStream_t made = nullptr;
      C10_CUDA_CHECK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
      return c10::cuda::getStreamFromExternal(made, device);
    }
    const c10::cuda::CUDAStream stream = streams.back();
    streams.pop_back();
    return stream;
  }
};

std::shared_ptr<const GraphStreams> take_graph_streams() {
  const std::scoped_lock lock(capturing_turn);
  auto streams = std::make_shared<GraphStreams>();
  // The last replay of their previous graph may still be using the workspaces.
  c10::cuda::device_synchronize();
  return streams;
}

namespace {

bool is_broken(cudaStream_t capturing) {
  cudaStreamCaptureStatus status{};
  return cudaStreamIsCapturing(capturing, &status) != cudaSuccess ||
         status != cudaStreamCaptureStatusActive;
}

// LibTorch takes its generators and its allocator out of capture only when one ends well, so an
// empty capture takes the place of this one.
void abandon(at::cuda::CUDAGraph& graph, cudaStream_t capturing) {
  cudaGraph_t partial = nullptr;
  if (cudaStreamEndCapture(capturing, &partial) == cudaSuccess) cudaGraphDestroy(partial);
  std::ignore = cudaGetLastError();
  C10_CUDA_CHECK(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeThreadLocal));
  const NoWarnings quiet;
  graph.capture_end();
}

}  // namespace

std::function<void()> capture_graph(const std::shared_ptr<const GraphStreams>& streams,
                                    const Launch& launch) {
  const std::scoped_lock lock(capturing_turn);
  const c10::cuda::CUDAStream main = streams->main;
  // A capture cannot make this thread's handle, though it can make a stream's workspace.
  at::cuda::getCurrentCUDABlasHandle();
  const c10::cuda::CUDAStreamGuard on_stream(main);

  // The graph goes first, and only then its streams.
  const std::shared_ptr<at::cuda::CUDAGraph> graph(
      new at::cuda::CUDAGraph, [streams](at::cuda::CUDAGraph* it) { delete it; });
  // Thread-local, so that other callers may go on using CUDA meanwhile.
  graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  try {
    launch(main.unwrap(), streams->side.unwrap());
    if (is_broken(main)) fail(ErrorKind::Runtime, "a kernel did what a CUDA graph cannot hold");
  } catch (...) {
    abandon(*graph, main);
    throw;
  }
  // A step may launch nothing, which LibTorch warns of.
  const NoWarnings quiet;
  graph->capture_end();
  return [graph] { graph->replay(); };
}

c10::intrusive_ptr<c10d::Backend> make_nccl(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                            int world_size, std::chrono::milliseconds timeout) {
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = timeout;
  // Only in its non-blocking mode can NCCL time out while it connects.
  if (world_size > 1) options->config.blocking = 0;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, world_size, options);
}

}  // namespace torchc::cuda::toolkit

#else

namespace torchc::cuda::toolkit {
namespace {

[[noreturn]] void fail_without_toolkit(const char* feature) {
  fail(ErrorKind::Unavailable,
       "{} needs a torchc built with a CUDA LibTorch and the CUDA toolkit's headers", feature);
}

}  // namespace

bool is_built() { return false; }

std::string device_name(c10::Device /*device*/) { fail_without_toolkit("a GPU's name"); }

std::shared_ptr<const GraphStreams> take_graph_streams() { fail_without_toolkit("a CUDA graph"); }

std::function<void()> capture_graph(const std::shared_ptr<const GraphStreams>& /*streams*/,
                                    const Launch& /*launch*/) {
  fail_without_toolkit("a CUDA graph");
}

c10::intrusive_ptr<c10d::Backend> make_nccl(const c10::intrusive_ptr<c10d::Store>& /*store*/,
                                            int /*rank*/, int /*world_size*/,
                                            std::chrono::milliseconds /*timeout*/) {
  fail_without_toolkit("NCCL");
}

}  // namespace torchc::cuda::toolkit

#endif
