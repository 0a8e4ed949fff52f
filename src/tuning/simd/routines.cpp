#include "tuning/simd/routines.h"

#ifdef TORCHC_HIGHWAY

#include <algorithm>
#include <cstddef>
#include <limits>

// Later extensions add nothing for float32, and vectors of unknown length cannot fill an array.
#define HWY_DISABLED_TARGETS                                                         \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | \
   HWY_NEON_BF16 | HWY_ALL_SVE)

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tuning/simd/routines.cpp"
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace torchc::tuning::simd::HWY_NAMESPACE {
namespace {

#include "tuning/simd/vectors-inl.h"
// These use it.
#include "tuning/simd/exponentials-inl.h"
#include "tuning/simd/products-inl.h"
#include "tuning/simd/rows-inl.h"

constexpr Routines kRoutines{.instruction_set = kLanes == 16  ? InstructionSet::Avx512
                                                : kLanes == 8 ? InstructionSet::Avx2
                                                              : InstructionSet::Baseline,
                             .multiply = multiply,
                             .multiply_transposed = multiply_transposed,
                             .transpose = transpose,
                             .copy = copy,
                             .is_finite = is_finite,
                             .rescale = rescale,
                             .moments = moments,
                             .normalize = normalize,
                             .finish = finish,
                             .gelu = gelu,
                             .scale_scores = scale_scores,
                             .exponentiate = exponentiate,
                             .softmax_gradient = softmax_gradient};

}  // namespace
}  // namespace torchc::tuning::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torchc::tuning::simd {

// Highway's own choice is one for the process, and a cap on it would bind the host's libraries too.
const Routines* find_routines(InstructionSet most) {
  const std::pair<int64_t, const Routines*> wider[] = {{HWY_AVX3, HWY_CHOOSE_AVX3(kRoutines)},
                                                       {HWY_AVX2, HWY_CHOOSE_AVX2(kRoutines)}};
  for (const auto& [target, routines] : wider) {
    if (routines != nullptr && routines->instruction_set <= most &&
        (hwy::SupportedTargets() & target) != 0) {
      return routines;
    }
  }
  return &HWY_STATIC_DISPATCH(kRoutines);
}

}  // namespace torchc::tuning::simd
#endif

#else

const torchc::tuning::simd::Routines* torchc::tuning::simd::find_routines(InstructionSet /*most*/) {
  return nullptr;
}

#endif
