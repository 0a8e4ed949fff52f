#include <algorithm>
#include <atomic>
#include <barrier>
#include <mutex>

#include "callers.h"

TEST_CASE_METHOD(Fixture, "threads share weights, values and options") {
  const torchc_tensor weight = tensor({1, 2, 3, 4}, {2, 2});
  const torchc_value boxed = torchc_value_from_tensor(ctx, weight);
  const torchc_options floats = options(TORCHC_DTYPE_FLOAT32);
  const torchc_module layer = torchc_nn_Linear(ctx, 2, 3, true, floats);
  torchc_module_eval(ctx, layer);
  const double expected = Caller().sum(torchc_module_forward(ctx, layer, weight));
  std::atomic<int> right = 0;
  on_threads(8, [&](int index) {
    for (int step = 0; step < 200; ++step) {
      const Caller caller;
      const torchc_context own = caller.ctx;
      const torchc_tensor input = torchc_full(own, TORCHC_INTS(1, 2), TORCHC_INT(index), floats);
      right +=
          caller.sum(torchc_mm(own, input, torchc_value_to_tensor(own, boxed))) == 10 * index &&
          caller.sum(torchc_module_forward(own, layer, weight)) == expected;
    }
  });
  CHECK(right == 8 * 200);
}

TEST_CASE_METHOD(Fixture, "backward on many threads adds every gradient to a shared leaf") {
  const torchc_tensor weight = leaf({1, 2});
  on_threads(4, [&](int) {
    for (int step = 0; step < 100; ++step) {
      const Caller caller;
      torchc_tensor_backward(caller.ctx, torchc_sum(caller.ctx, weight, nullptr), TORCHC_NO_TENSOR,
                             nullptr, false, TORCHC_NONE_LIST);
    }
  });
  CHECK(values(torchc_tensor_grad(ctx, weight)) == Doubles{400, 400});
}

TEST_CASE_METHOD(Fixture, "threads that share a generator draw each of its numbers once") {
  const torchc_generator generator = torchc_generator_new(ctx, "cpu");
  const auto draw = [&](int threads) {
    torchc_generator_manual_seed(ctx, generator, 7);
    Doubles drawn(400);
    on_threads(threads, [&](int index) {
      const Caller caller;
      for (size_t place = index; place < drawn.size(); place += threads) {
        drawn[place] = caller.sum(
            torchc_rand_generator(caller.ctx, TORCHC_INTS(1), generator, TORCHC_NO_OPTIONS));
      }
    });
    std::ranges::sort(drawn);
    return drawn;
  };
  const Doubles alone = draw(1);
  CHECK(alone.front() >= 0);
  CHECK(draw(4) == alone);
}

TEST_CASE("a release that races a use gives the result or a handle error") {
  const int64_t handles = torchc_live_handles();
  std::atomic<uint64_t> shared = 0;
  std::atomic<int> used = 0;
  std::atomic<int> refused = 0;
  std::atomic<int> wrong = 0;
  const auto enough = [&] { return (used > 2000 && refused > 2000) || wrong > 0; };
  on_threads(3, [&](int index) {
    while (!enough()) {
      const Caller caller;
      if (index == 0) {
        shared = torchc_ones(caller.ctx, TORCHC_INTS(4096), TORCHC_NO_OPTIONS).id;
        std::this_thread::yield();
      } else if (caller.sum({shared}) == 4096) {
        // Both users may release it, and its scope will too.
        if (++used % 64 == 0) torchc_release(shared);
      } else {
        ++(torchc_error_get_kind(caller.ctx) == TORCHC_ERROR_HANDLE ? refused : wrong);
        if (refused > 2000) std::this_thread::yield();
      }
    }
  });
  CHECK(wrong == 0);
  CHECK(torchc_live_handles() == handles);
}

TEST_CASE_METHOD(Fixture, "a context takes its modes, scopes and error to another thread") {
  const torchc_tensor weight = leaf({1, 2});
  torchc_tensor here{};
  torchc_tensor other{};
  on_threads(1, [&](int) {
    torchc_context_set_grad_enabled(ctx, false);
    torchc_scope_open(ctx);
  });
  on_threads(1, [&](int) {
    here = torchc_neg(ctx, weight);
    const Caller caller;
    other = torchc_neg(caller.ctx, weight);
    torchc_scope_detach(caller.ctx, other.id);
    torchc_neg(ctx, TORCHC_NO_TENSOR);
  });
  take_error(TORCHC_ERROR_HANDLE);
  bool records = true;
  CHECK((torchc_tensor_requires_grad(ctx, here, &records) && !records));
  CHECK((torchc_tensor_requires_grad(ctx, other, &records) && records));
  on_threads(1, [&](int) { torchc_scope_close(ctx); });
  CHECK_FALSE(torchc_is_live(here.id));
  CHECK(torchc_release(other.id));
}

TEST_CASE_METHOD(Fixture, "two threads in one context get errors, and damage nothing") {
  const torchc_tensor input = tensor(Doubles(4096, 1));
  std::atomic<int> refused = 0;
  on_threads(2, [&](int) {
    while (refused < 100) {
      const torchc_tensor result = torchc_neg(ctx, input);
      if (torchc_release(result.id)) continue;
      ++refused;
      torchc_error_clear(ctx);
    }
  });
  torchc_error_clear(ctx);
  CHECK(values(torchc_sum(ctx, input, nullptr)) == Doubles{4096});
}

TEST_CASE_METHOD(Fixture, "the thread count holds on threads that have computed, and on new ones") {
  std::barrier turn(2);
  std::vector<int64_t> seen;
  std::jthread veteran([&] {
    const Caller caller;
    for (int round = 0; round < 3; ++round) {
      turn.arrive_and_wait();
      seen.push_back(caller.computes() ? caller.thread_count() : -1);
      turn.arrive_and_wait();
    }
  });
  for (const int64_t count : {2, 3, 1}) {
    torchc_runtime_set_thread_count(ctx, count);
    turn.arrive_and_wait();
    turn.arrive_and_wait();
    on_threads(1, [&](int) { seen.push_back(Caller().thread_count()); });
  }
  CHECK(seen == Ints{2, 2, 3, 3, 1, 1});
}

TEST_CASE_METHOD(Fixture, "threads that take turns do not each keep a team") {
  constexpr int kCallers = 24;
  constexpr int kTeam = 3;
  torchc_runtime_set_thread_count(ctx, kTeam);
  const int64_t before = process_status("Threads:");
  std::mutex turn;
  std::atomic<int> right = 0;
  int64_t added = 0;
  std::barrier all_done(kCallers, [&]() noexcept { added = process_status("Threads:") - before; });
  on_threads(kCallers, [&](int) {
    {
      const std::scoped_lock mine(turn);
      const Caller caller;
      right += caller.computes() && caller.thread_count() == kTeam;
    }
    all_done.arrive_and_wait();
  });
  CHECK(right == kCallers);
  CHECK(added <= kCallers + 5 * (kTeam - 1));
  torchc_runtime_set_thread_count(ctx, 1);
}

// AddressSanitizer holds freed memory back, and finds leaks by itself.
#ifndef TORCHC_SANITIZE
// Room for a huge page or two. Leaking the least that malloc gives would take eight times this.
constexpr int64_t kNoiseKib = 4096;

TEST_CASE_METHOD(Fixture, "ten million create-and-release calls leave memory flat") {
  const auto churn = [&](int count) {
    for (int step = 0; step < count; ++step) {
      torchc_release(torchc_empty_memory_format(ctx, TORCHC_INTS(4), {}, nullptr).id);
    }
    return Ints{process_status("VmRSS:"), torchc_live_handles(), torchc_live_bytes()};
  };
  const Ints before = churn(100'000);
  const Ints after = churn(10'000'000);
  CHECK(after[0] - before[0] < kNoiseKib);
  CHECK(after[1] == before[1]);
  CHECK(after[2] == before[2]);
}

TEST_CASE_METHOD(Fixture, "handles that another thread releases leave memory flat") {
  const auto churn = [&](int rounds) {
    std::vector<uint64_t> ids(10'000);
    while (rounds-- > 0) {
      for (uint64_t& id : ids) id = torchc_value_none(ctx).id;
      std::thread([&] { torchc_release_many(ids.data(), std::ssize(ids)); }).join();
    }
    return Ints{process_status("VmRSS:"), torchc_live_handles()};
  };
  const Ints before = churn(3);
  const Ints after = churn(100);
  CHECK(after[0] - before[0] < kNoiseKib);
  CHECK(after[1] == before[1]);
}
#endif

TEST_CASE_METHOD(Fixture, "handles and bytes add up over many threads that come and go") {
  constexpr int kThreads = 100;
  const int64_t handles = torchc_live_handles();
  const int64_t bytes = torchc_live_bytes();
  std::vector<uint64_t> made(kThreads);
  std::barrier together(kThreads);
  on_threads(kThreads, [&](int index) {
    const Caller caller;
    const auto ones = [&] { return torchc_ones(caller.ctx, TORCHC_INTS(4), TORCHC_NO_OPTIONS).id; };
    made[index] = ones();
    torchc_scope_detach(caller.ctx, made[index]);
    together.arrive_and_wait();
    for (int step = 0; step < 200; ++step) torchc_release(ones());
  });
  CHECK(torchc_live_handles() == handles + kThreads);
  CHECK(torchc_live_bytes() > bytes);
  on_threads(kThreads, [&](int index) { torchc_release(made[index]); });
  CHECK(torchc_live_handles() == handles);
  CHECK(torchc_live_bytes() == bytes);
}
