#pragma once

#include <barrier>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>
#include <vector>

#define WIDE_API extern "C" [[gnu::visibility("default")]]

namespace bench {

// The seconds that `callers` threads take for `count` calls each. Each thread gets its call from
// `prepare`, and makes it once before the clock starts.
template <class Prepare>
double time_calls(int64_t callers, int64_t count, const Prepare& prepare) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start;
  Clock::time_point end;
  std::barrier together(callers, [&]() noexcept { start = std::exchange(end, Clock::now()); });
  const auto work = [&] {
    const auto call = prepare();
    call();
    together.arrive_and_wait();
    for (int64_t done = 0; done < count; ++done) call();
    together.arrive_and_wait();
  };
  {
    std::vector<std::jthread> others;
    while (std::ssize(others) + 1 < callers) others.emplace_back(work);
    work();
  }
  return std::chrono::duration<double>(end - start).count();
}

}  // namespace bench
