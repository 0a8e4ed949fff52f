#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <latch>

#include "callers.h"

namespace {

// The child's status: 0 if `work` gave true, and SIGALRM if it hung.
int in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool differentiates() {
  const Caller caller;
  const torchc_context ctx = caller.ctx;
  const torchc_tensor weight =
      torchc_requires_grad_(ctx, torchc_ones(ctx, TORCHC_INTS(100'000), TORCHC_NO_OPTIONS), true);
  torchc_tensor_backward(ctx, torchc_dot(ctx, weight, weight), TORCHC_NO_TENSOR, nullptr, false,
                         TORCHC_NONE_LIST);
  return caller.sum(torchc_tensor_grad(ctx, weight)) == 200'000;
}

bool draws(int64_t count) {
  const Caller caller;
  return caller.sum(torchc_rand(caller.ctx, TORCHC_INTS(count), TORCHC_NO_OPTIONS)) > 0;
}

bool runs_backward(torchc_tensor weight) {
  const Caller caller;
  return torchc_tensor_backward(caller.ctx, torchc_dot(caller.ctx, weight, weight),
                                TORCHC_NO_TENSOR, nullptr, false, TORCHC_NONE_LIST);
}

bool is_refused_as_forked() {
  const Caller caller;
  return !caller.computes() &&
         std::string_view(torchc_error_message(caller.ctx)).find("was forked while") !=
             std::string_view::npos;
}

// Holds another thread in a callback.
struct Meeting {
  static void attend(void* meeting) {
    static_cast<Meeting*>(meeting)->entered.count_down();
    static_cast<Meeting*>(meeting)->over.wait();
  }

  torchc_callback callback(torchc_context ctx) {
    const auto wait = [](torchc_context, torchc_value, void* data) {
      attend(data);
      return torchc_value{};
    };
    return torchc_callback_new(ctx, wait, this, nullptr);
  }

  void during(const std::function<bool()>& call, const std::function<void()>& meanwhile) {
    bool succeeded = false;
    std::thread calling([&] { succeeded = call(); });
    entered.wait();
    meanwhile();
    over.count_down();
    calling.join();
    CHECK(succeeded);
  }

  std::latch entered{1};
  std::latch over{1};
};

struct Forking : Fixture {
  Forking() {
    torchc_runtime_set_thread_count(ctx, 2);
    REQUIRE(Caller().computes());
  }
  Forking(const Forking&) = delete;
  Forking& operator=(const Forking&) = delete;
  ~Forking() { torchc_runtime_set_thread_count(ctx, 1); }
};

}  // namespace

TEST_CASE_METHOD(Forking, "a child computes with its parent's handles", "[fork]") {
  const torchc_tensor weight = tensor({1, 2, 3});
  CHECK(in_child([&] { return Caller().computes() && Caller().sum(weight) == 6; }) == 0);
  CHECK(in_child([] {
          return Caller().computes() && in_child([] { return Caller().computes(); }) == 0;
        }) == 0);
  CHECK(Caller().computes());
}

TEST_CASE_METHOD(Forking, "a child keeps the thread count", "[fork]") {
  // Before GCC 9, libgomp cannot end a team, so the thread that forked must do without one.
  const char* openmp = std::getenv("TORCHC_TEST_OPENMP");
  const bool alone = openmp != nullptr && std::string_view(openmp) == "old";
  CHECK(in_child([&] {
          const Caller caller;
          const bool kept = caller.computes() && caller.thread_count() == (alone ? 1 : 2);
          torchc_runtime_set_thread_count(caller.ctx, 3);
          int64_t elsewhere = 0;
          on_threads(1,
                     [&](int) { elsewhere = Caller().computes() ? Caller().thread_count() : 0; });
          return kept && caller.computes() && elsewhere == 3;
        }) == 0);
}

TEST_CASE_METHOD(Forking, "a child runs backward after its parent has", "[fork]") {
  REQUIRE(differentiates());
  CHECK(in_child(differentiates) == 0);
}

TEST_CASE_METHOD(Forking, "a child draws though another thread was drawing", "[fork]") {
  std::latch drawing(1);
  // It holds the default generator's lock nearly all the time.
  const std::jthread drawer([&](const std::stop_token& stop) {
    const Caller caller;
    const torchc_tensor noise = torchc_zeros(caller.ctx, TORCHC_INTS(200'000), TORCHC_NO_OPTIONS);
    drawing.count_down();
    while (!stop.stop_requested()) torchc_uniform_(caller.ctx, noise, 0, 1, TORCHC_NO_GENERATOR);
  });
  drawing.wait();
  for (int round = 0; round < 5; ++round) CHECK(in_child([] { return draws(100); }) == 0);
}

TEST_CASE_METHOD(Forking, "a child works though another thread waits in a hook", "[fork]") {
  Meeting meeting;
  const torchc_tensor weight = torchc_requires_grad_(ctx, tensor({1, 2}), true);
  const torchc_hook hook = torchc_tensor_register_hook(ctx, weight, meeting.callback(ctx));
  meeting.during([&] { return runs_backward(weight); },
                 [&] {
                   CHECK(in_child([&] {
                           return torchc_hook_remove(Caller().ctx, hook) && runs_backward(weight) &&
                                  Caller().computes();
                         }) == 0);
                 });
}

TEST_CASE_METHOD(Forking, "a child gets errors if a callback was waiting under a lock", "[fork]") {
  Meeting meeting;
  const torchc_callback waiting = meeting.callback(ctx);
  const auto is_refused = [] { CHECK(in_child(is_refused_as_forked) == 0); };
  SECTION("of a gradient") {
    const torchc_tensor weight = torchc_requires_grad_(ctx, tensor({1, 2}), true);
    torchc_tensor_register_post_accumulate_grad_hook(ctx, weight, waiting);
    meeting.during([&] { return runs_backward(weight); }, is_refused);
  }
  SECTION("of a capture") {
    const torchc_capture capture = torchc_capture_new(ctx, waiting);
    meeting.during([&] { return torchc_capture_run(Caller().ctx, capture, {}).id != 0; },
                   is_refused);
  }
  CHECK(in_child([] { return Caller().computes(); }) == 0);
}

TEST_CASE_METHOD(Forking, "a child forked during a call that will not end gets errors", "[fork]") {
  Meeting meeting;
  const torchc_callback callback = torchc_callback_new(
      ctx, [](torchc_context, torchc_value, void*) { return torchc_value{}; }, &meeting,
      Meeting::attend);
  const torchc_hook hook =
      torchc_tensor_register_hook(ctx, torchc_requires_grad_(ctx, tensor({1}), true), callback);
  torchc_release(callback.id);
  // The callback's destructor runs inside this call.
  meeting.during([&] { return torchc_hook_remove(Caller().ctx, hook); },
                 [] { CHECK(in_child(is_refused_as_forked) == 0); });
}

TEST_CASE_METHOD(Forking, "a callback can fork", "[fork]") {
  int status = -1;
  const auto fork_here = [](torchc_context, torchc_value, void* data) {
    *static_cast<int*>(data) = in_child([] { return Caller().computes(); });
    return torchc_value{};
  };
  const torchc_callback forward = torchc_callback_new(ctx, fork_here, &status, nullptr);
  torchc_module_call(ctx, torchc_module_new(ctx, nullptr, forward), {}, {});
  CHECK(status == 0);
}

TEST_CASE_METHOD(Forking, "a child is refused its parent's process group, and can release it",
                 "[fork]") {
  torchc_process_group group{};
  for (int64_t port = 20'000 + (getpid() % 10'000); group.id == 0 && port < 32'000; ++port) {
    torchc_error_clear(ctx);
    group = torchc_process_group_new(ctx, "127.0.0.1", port, 0, 1, "gloo", 60);
  }
  CHECK(in_child([&] {
          const Caller caller;
          return !torchc_process_group_barrier(caller.ctx, group) &&
                 std::string_view(torchc_error_message(caller.ctx)).find("forked child") !=
                     std::string_view::npos &&
                 torchc_release(group.id);
        }) == 0);
  CHECK(torchc_process_group_barrier(ctx, group));
}
