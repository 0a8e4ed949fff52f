// Preloaded in place of CUDA's runtime, it lets LibTorch's CUDA back end run on a machine with no
// GPU. A kernel is noted but never run, and device memory reads as zeros. So it shows what a call
// launches and what the host spends on it, and nothing of its values.
#ifdef TORCHC_CUDA_TOOLKIT

#include <cublasLt.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <malloc.h>
#include <nccl.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <utility>

namespace {

constexpr int kDevices = 2;
constexpr size_t kMemory = size_t{2} << 30;

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// A thread's capture takes in all of its streams but the default one.
struct Capture {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  size_t nodes = 0;
};

thread_local int current_device = 0;
thread_local Capture capture;
thread_local cudaStream_t blas_stream = nullptr;
thread_local Configuration pushed;
std::atomic<size_t> used = 0;
std::atomic<bool> awaits_peer = false;
std::atomic<bool> is_noting = false;
std::mutex noting;
std::ostringstream notes;

// Kernels are registered before this library's own initialisers run.
std::unordered_map<const void*, const char*>& kernel_names() {
  static auto* const names = new std::unordered_map<const void*, const char*>;
  return *names;
}

cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  return stream == nullptr ? cudaStreamCaptureStatusNone : capture.status;
}

// Waiting for a stream ruins its capture.
cudaError_t wait_for(cudaStream_t stream) {
  if (status_of(stream) == cudaStreamCaptureStatusNone) return cudaSuccess;
  capture.status = cudaStreamCaptureStatusInvalidated;
  return cudaErrorStreamCaptureUnsupported;
}

template <class... Details>
void note(cudaStream_t stream, const Details&... details) {
  if (status_of(stream) != cudaStreamCaptureStatusNone) {
    ++capture.nodes;
    return;
  }
  if (!is_noting) return;
  const std::scoped_lock lock(noting);
  notes << "cuda:" << current_device << (stream == nullptr ? " default" : " side");
  ((notes << ' ' << details), ...) << '\n';
}

cudaError_t launch(const void* kernel, const Configuration& with) {
  if (is_noting || capture.status != cudaStreamCaptureStatusNone) {
    note(with.stream, kernel_names().at(kernel), with.grid.x, with.grid.y, with.grid.z,
         with.block.x, with.block.y, with.block.z, with.shared_bytes);
  }
  return cudaSuccess;
}

template <class Result, class Value>
cudaError_t answer(Result* result, Value value) {
  *result = static_cast<Result>(value);
  return cudaSuccess;
}

// Handles only have to differ from each other.
template <class Handle>
cudaError_t new_handle(Handle* handle) {
  return answer(handle, std::malloc(1));
}

cudaError_t allocate(void** block, size_t bytes) {
  constexpr size_t kAlignment = 512;
  if (used + bytes > kMemory || posix_memalign(block, kAlignment, bytes) != 0)
    return cudaErrorMemoryAllocation;
  used += malloc_usable_size(*block);
  return cudaSuccess;
}

bool has_no_peer() { return std::getenv("STAND_IN_NO_PEER") != nullptr; }

// An H100's.
cudaDeviceProp properties() {
  cudaDeviceProp it{.name = "stand-in"};
  it.totalGlobalMem = kMemory;
  it.major = 9;
  it.warpSize = 32;
  it.multiProcessorCount = 132;
  it.maxThreadsPerBlock = it.maxThreadsDim[0] = it.maxThreadsDim[1] = 1024;
  it.maxThreadsDim[2] = 64;
  it.maxGridSize[0] = INT32_MAX;
  it.maxGridSize[1] = it.maxGridSize[2] = UINT16_MAX;
  it.maxThreadsPerMultiProcessor = 2048;
  it.maxBlocksPerMultiProcessor = 32;
  it.regsPerBlock = it.regsPerMultiprocessor = 64 << 10;
  it.sharedMemPerBlock = 48 << 10;
  it.sharedMemPerBlockOptin = it.sharedMemPerMultiprocessor = 227 << 10;
  return it;
}

}  // namespace

// A function whose arguments do not matter here. Success is 0 in each of these libraries.
#define SUCCEEDS(name)                \
  int succeeding_##name() asm(#name); \
  int succeeding_##name() { return 0; }

#define IS_NOTED(name)           \
  int noted_##name() asm(#name); \
  int noted_##name() { return note(blas_stream, #name), 0; }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): NVIDIA's names.
#pragma GCC visibility push(default)
extern "C" {

// What was launched or copied since the last call, one a line. Noting starts at the first call.
const char* stand_in_take_notes() {
  static std::string taken;
  const std::scoped_lock lock(noting);
  is_noting = true;
  taken = std::exchange(notes, {}).str();
  return taken.c_str();
}

void __cudaRegisterFunction(void**, const char* kernel, char*, const char* name) {
  kernel_names()[kernel] = name;
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) { return answer(kernel, stub); }
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared = pushed.shared_bytes;
  return answer(stream, pushed.stream);
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void**, size_t shared,
                               cudaStream_t stream) {
  return launch(kernel, {grid, block, shared, stream});
}
SUCCEEDS(cudaFuncSetAttribute)
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int,
                                                                   size_t, unsigned) {
  return answer(blocks, 2);
}

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, kDevices); }
cudaError_t cudaGetDevice(int* device) { return answer(device, current_device); }
cudaError_t cudaSetDevice(int device) {
  return device < kDevices ? answer(&current_device, device) : cudaErrorInvalidDevice;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* it, int) { return answer(it, properties()); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int, int) { return answer(can, 0); }
SUCCEEDS(cudaGetLastError)
SUCCEEDS(cudaPeekAtLastError)
SUCCEEDS(cudaDeviceSynchronize)

cudaError_t cudaMalloc(void** block, size_t bytes) { return allocate(block, bytes); }
cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned) { return allocate(block, bytes); }
cudaError_t cudaFree(void* block) {
  used -= malloc_usable_size(block);
  std::free(block);
  return cudaSuccess;
}
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = kMemory); }
cudaError_t cudaMemcpyAsync(void* to, const void*, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  note(stream, "copy", kind, bytes);
  if (kind == cudaMemcpyDeviceToHost) std::memset(to, 0, bytes);
  return cudaSuccess;
}
cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes,
                                cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemsetAsync(void*, int, size_t bytes, cudaStream_t stream) {
  note(stream, "set", bytes);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  return answer(greatest, -1);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* it, unsigned, int) { return new_handle(it); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* it, unsigned) { return new_handle(it); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_for(stream); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* it, unsigned) { return new_handle(it); }
SUCCEEDS(cudaStreamQuery)
SUCCEEDS(cudaStreamWaitEvent)
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream) {
  if (status_of(stream) == cudaStreamCaptureStatusNone) note(stream, "event");
  return cudaSuccess;
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaEventQuery(cudaEvent_t) { return awaits_peer ? cudaErrorNotReady : cudaSuccess; }
SUCCEEDS(cudaEventSynchronize)
SUCCEEDS(cudaEventDestroy)

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  if (capture.status != cudaStreamCaptureStatusNone) return cudaErrorIllegalState;
  capture = {.status = cudaStreamCaptureStatusActive, .id = capture.id + 1};
  return cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return answer(status, status_of(stream));
}
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t*, const cudaGraphNode_t**,
                                     const cudaGraphEdgeData**, size_t*) {
  if (id != nullptr) *id = capture.id;
  return answer(status, status_of(stream));
}
// A graph is the number of its nodes.
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
  if (std::exchange(capture.status, cudaStreamCaptureStatusNone) != cudaStreamCaptureStatusActive)
    return cudaErrorStreamCaptureInvalidated;
  return answer(graph, static_cast<void*>(new size_t(capture.nodes)));
}
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t*, size_t* count) {
  return answer(count, *reinterpret_cast<size_t*>(graph));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* it, cudaGraph_t graph,
                                          unsigned long long) {
  return answer(it, static_cast<void*>(graph));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  note(stream, "graph", *reinterpret_cast<size_t*>(graph));
  return cudaSuccess;
}
SUCCEEDS(cudaGraphDestroy)
SUCCEEDS(cudaGraphExecDestroy)

// The driver's. LibTorch finds them because this library has the driver's name.
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* is_active) {
  *is_active = 1;
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(&current_device);
  return CUDA_SUCCESS;
}

SUCCEEDS(cublasCreate_v2)
SUCCEEDS(cublasSetMathMode)
SUCCEEDS(cublasSetPointerMode_v2)
cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t stream) {
  blas_stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void* workspace, size_t) {
  note(nullptr, "workspace", workspace);
  return CUBLAS_STATUS_SUCCESS;
}
IS_NOTED(cublasSgemm_v2)
IS_NOTED(cublasSgemmStridedBatched)
IS_NOTED(cublasSgemv_v2)
IS_NOTED(cublasSdot_v2)
SUCCEEDS(cublasGetPointerMode_v2)
IS_NOTED(cublasLtMatmul)
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t*, int* found) {
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

// NCCL's peers never finish an all-reduce. With STAND_IN_NO_PEER set, they never even connect.
ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t* state) {
  *state = has_no_peer() ? ncclInProgress : ncclSuccess;
  return ncclSuccess;
}
ncclResult_t ncclCommInitRankConfig(ncclComm_t* it, int, ncclUniqueId, int, ncclConfig_t* config) {
  new_handle(it);
  while (has_no_peer() && config->blocking != 0) pause();
  return has_no_peer() ? ncclInProgress : ncclSuccess;
}
ncclResult_t ncclAllReduce(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t,
                           cudaStream_t) {
  awaits_peer = true;
  return ncclSuccess;
}
ncclResult_t ncclCommAbort(ncclComm_t) {
  awaits_peer = false;
  return ncclSuccess;
}
SUCCEEDS(ncclGetUniqueId)
SUCCEEDS(ncclGroupStart)
SUCCEEDS(ncclGroupEnd)
SUCCEEDS(ncclCommFinalize)
SUCCEEDS(ncclCommDestroy)

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#endif
