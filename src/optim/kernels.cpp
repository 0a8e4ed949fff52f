// Compiled with flags of its own, so it includes nothing of LibTorch's.
#include "optim/kernels.h"

#include "optim/lanes.h"

namespace torchc::optim {
namespace {

template <class Array, class Rule, class Real>
[[gnu::always_inline]] inline void step_lanes(const Rule& rule, const Memory<Real>& memory,
                                              size_t at, size_t count) {
  Array param;
  Array grad;
  rules::Buffers<Array> state;
  param.load(memory.param + at, count);
  grad.load(memory.grad + at, count);
#pragma GCC unroll 3
  for (size_t slot = 0; slot < state.size(); ++slot) {
    if (memory.state[slot] != nullptr) state[slot].load(memory.state[slot] + at, count);
  }
  rule.prepare(param, grad);
  rule.apply(param, grad, state);
  param.store(memory.param + at, count);
#pragma GCC unroll 3
  for (size_t slot = 0; slot < state.size(); ++slot) {
    if (memory.state[slot] != nullptr) state[slot].store(memory.state[slot] + at, count);
  }
}

// The rule and the pointers are copies, which no store in the loop can be thought to change.
template <size_t kBytes, class Rule, class Real>
[[gnu::always_inline]] inline void sweep(Rule rule, Memory<Real> memory, size_t at, size_t end) {
  using Array = Lanes<Real, kBytes>;
  for (; at + Array::kCount <= end; at += Array::kCount) {
    step_lanes<Array>(rule, memory, at, Array::kCount);
  }
  for (; at < end; ++at) step_lanes<Lanes<Real, sizeof(Real)>>(rule, memory, at, 1);
}

#ifdef __x86_64__
template <class... Operands>
[[gnu::target("avx512f")]] void sweep_avx512(const Operands&... operands) {
  sweep<64>(operands...);
}

template <class... Operands>
[[gnu::target("avx2")]] void sweep_avx2(const Operands&... operands) {
  sweep<32>(operands...);
}
#endif

}  // namespace

template <class Rule, class Real>
void run_kernel(const Rule& rule, const Memory<Real>& memory, size_t begin, size_t end) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return sweep_avx512(rule, memory, begin, end);
  if (__builtin_cpu_supports("avx2")) return sweep_avx2(rule, memory, begin, end);
#endif
  sweep<16>(rule, memory, begin, end);
}

#define TORCHC_KERNELS(Rule)                                                                  \
  template void run_kernel(const rules::Rule<double>&, const Memory<float>&, size_t, size_t); \
  template void run_kernel(const rules::Rule<double>&, const Memory<double>&, size_t, size_t);
TORCHC_KERNELS(Adadelta)
TORCHC_KERNELS(Adagrad)
TORCHC_KERNELS(Adam)
TORCHC_KERNELS(Adamax)
TORCHC_KERNELS(ASGD)
TORCHC_KERNELS(NAdam)
TORCHC_KERNELS(RAdam)
TORCHC_KERNELS(RMSprop)
TORCHC_KERNELS(Rprop)
TORCHC_KERNELS(SGD)
TORCHC_KERNELS(SparseAdam)

}  // namespace torchc::optim
