#include "tuning/avx512/rows.h"

#include "tuning/avx512/vector.h"

namespace torchc::tuning::avx512 {
namespace {

template <class Visit>
[[gnu::always_inline]] inline void for_each_vector(int64_t count, const Visit& visit) {
  int64_t at = 0;
  for (; at + kLanes <= count; at += kLanes) visit(at, kLanes);
  if (at < count) visit(at, count - at);
}

}  // namespace

[[gnu::flatten]] Moments moments(const float* row, int64_t count) {
  constexpr Vector kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Vector sum{};
  for_each_vector(count, [&](int64_t at, int64_t lanes) { sum += load(row + at, lanes); });
  const float mean = total(sum) / static_cast<float>(count);
  // What the rounded mean leaves over corrects it, so a constant row has no variance.
  Vector rest{};
  Vector squares{};
  for_each_vector(count, [&](int64_t at, int64_t lanes) {
    const Vector apart =
        kPlaces < static_cast<float>(lanes) ? load(row + at, lanes) - mean : Vector{};
    rest += apart;
    squares += apart * apart;
  });
  const float shift = total(rest) / static_cast<float>(count);
  const float variance = total(squares) / static_cast<float>(count) - shift * shift;
  return {mean + shift, variance < 0 ? 0 : variance};
}

[[gnu::flatten]] void normalize(const float* from, float* to, int64_t count, float mean,
                                float scale, const float* weight, const float* bias) {
  for_each_vector(count, [&](int64_t at, int64_t lanes) {
    const Vector normal = (load(from + at, lanes) - mean) * scale;
    store(to + at, normal * load(weight + at, lanes) + load(bias + at, lanes), lanes);
  });
}

// For a row, memcpy spends too long choosing its method.
[[gnu::flatten]] void copy(const float* from, float* to, int64_t count) {
  for_each_vector(count, [&](int64_t at, int64_t lanes) {
    Vector vector = load(from + at, lanes);
#ifdef __AVX512F__
    asm("" : "+v"(vector));  // or the compiler makes the loop a memcpy
#endif
    store(to + at, vector, lanes);
  });
}

[[gnu::flatten]] void rescale(const float* from, float* to, int64_t count, float scale,
                              float shift) {
  for_each_vector(count, [&](int64_t at, int64_t lanes) {
    store(to + at, load(from + at, lanes) * scale + shift, lanes);
  });
}

}  // namespace torchc::tuning::avx512
