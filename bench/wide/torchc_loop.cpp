// Repeats a call of any typed function, and releases its results.
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <tuple>

#include "timing.h"
#include "torchc.h"

namespace {

// x86-64 and Arm pass the first eight doubles apart from all else, and a function ignores arguments
// past its own. So one signature fits all, without the time that libffi would add.
using Reals = std::array<double, 8>;
using Words = std::array<uint64_t, 31>;

template <class... Arguments>
uint64_t call_with(void* function, Arguments... arguments) {
  return reinterpret_cast<uint64_t (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

// `words` are the arguments after the context that are not doubles. NaN if a call fails.
WIDE_API double time_calls(int64_t callers, int64_t count, void* function, const Reals* reals,
                           const Words* words, bool returns_handle) {
  std::atomic<bool> failed = false;
  const double seconds = bench::time_calls(callers, count, [&] {
    const torchc_context ctx = torchc_context_new();
    const std::shared_ptr<void> closer(nullptr, [&failed, ctx](void*) {
      if (torchc_failed(ctx)) failed = true;
      torchc_release(ctx.id);
    });
    return [=, kept = closer, all = std::tuple_cat(std::tuple(function, ctx.id), *reals, *words)] {
      if (!returns_handle) torchc_scope_open(ctx);
      const uint64_t result = std::apply([](auto... each) { return call_with(each...); }, all);
      returns_handle ? torchc_release(result) : torchc_scope_close(ctx);
    };
  });
  return failed ? NAN : seconds;
}
