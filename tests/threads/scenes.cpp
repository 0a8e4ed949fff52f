// Whole programs, for test_endings.py and test_openmp.py. Each prints what became of its calls, and
// means to end with kStatus.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "torchc.h"

namespace {

constexpr int kStatus = 42;

using Act = void (*)();
Act* last_act = nullptr;

torchc_tensor ones(torchc_context ctx, const std::vector<int64_t>& shape) {
  return torchc_ones(ctx, shape.data(), std::ssize(shape), TORCHC_NO_OPTIONS);
}

double mean(torchc_context ctx, torchc_tensor tensor) {
  double number = 0;
  torchc_tensor_read(ctx, torchc_mean(ctx, tensor, nullptr), TORCHC_DTYPE_FLOAT64, &number,
                     sizeof number);
  return number;
}

// It uses oneDNN, MKL, OpenMP and the autograd engine, and gives "right", "wrong" or the error.
std::string train() {
  const torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);
  const torchc_tensor weight = torchc_requires_grad_(ctx, ones(ctx, {32, 16, 5, 5}), true);
  const torchc_tensor output =
      torchc_conv2d(ctx, ones(ctx, {8, 16, 20, 20}), weight, TORCHC_NO_TENSOR, TORCHC_DEFAULT_LIST,
                    TORCHC_DEFAULT_LIST, TORCHC_DEFAULT_LIST, 1);
  torchc_tensor_backward(ctx, torchc_sum(ctx, output, nullptr), TORCHC_NO_TENSOR, nullptr, false,
                         TORCHC_NONE_LIST);
  const torchc_tensor square =
      torchc_to_dtype(ctx, ones(ctx, {256, 256}), TORCHC_DTYPE_FLOAT64, false, false, nullptr);
  const auto is_near = [&](torchc_tensor tensor, double expected) {
    return std::abs(mean(ctx, tensor) - expected) < expected * 1e-4;
  };
  const bool is_right = is_near(output, 16 * 5 * 5) &&
                        is_near(torchc_tensor_grad(ctx, weight), 8 * 16 * 16) &&
                        is_near(torchc_mm(ctx, square, square), 256);
  std::string outcome = is_right ? "right" : "wrong";
  if (torchc_failed(ctx)) outcome = torchc_error_message(ctx);
  torchc_release(ctx.id);
  return outcome;
}

void report() { std::puts(train().c_str()); }

void wait_for_ever() {
  for (;;) pause();
}

void call_back(std::function<void()> work) {
  const auto run = [](torchc_context, torchc_value, void* data) {
    (*static_cast<std::function<void()>*>(data))();
    return torchc_value{};
  };
  const torchc_context ctx = torchc_context_new();
  const torchc_tensor weight = torchc_requires_grad_(ctx, ones(ctx, {1}), true);
  torchc_tensor_register_hook(ctx, weight, torchc_callback_new(ctx, run, &work, nullptr));
  torchc_tensor_backward(ctx, torchc_sum(ctx, weight, nullptr), TORCHC_NO_TENSOR, nullptr, false,
                         TORCHC_NONE_LIST);
}

// What other threads are doing at the exit. Each calls `begun` once it is well under way.
void keep_busy(const std::string& how, const std::function<void()>& begun) {
  const auto keep_training = [&] {
    for (bool is_first = true; train() == "right"; is_first = false) {
      if (is_first) begun();
    }
    _exit(1);
  };
  if (how == "training") keep_training();
  if (how == "training-in-a-hook") call_back(keep_training);
  if (how == "waiting-in-a-hook") call_back([&] { begun(), wait_for_ever(); });
  if (how == "starting") {
    begun();
    while (train() == "right") {
    }
  }
  if (how == "in-a-long-call") {
    train();
    const torchc_context ctx = torchc_context_new();
    const torchc_tensor square = ones(ctx, {1024, 1024});
    const torchc_tensor wide = torchc_expand(ctx, square, TORCHC_INTS(1 << 24, 1024, 1024), false);
    begun();
    torchc_sum(ctx, wide, nullptr);
  }
  _exit(1);
}

void exit_beside(const std::string& how, const std::string& from) {
  auto* begun = new std::latch(2);
  for (int index = 0; index < 2; ++index)
    std::thread(keep_busy, how, [begun] { begun->count_down(); }).detach();
  begun->wait();
  usleep(20'000);
  if (from == "a-thread") std::thread([] { std::exit(kStatus); }).join();
  if (from == "a-hook") call_back([] { std::exit(kStatus); });
}

struct Reporter {
  Reporter() = default;
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter() { report(); }
};

// Each is registered between two steps of LibTorch's own start.
void call_from_exit_handlers() {
  static torchc_tensor kept;
  *last_act = [] {
    report();
    std::puts(torchc_release(kept.id) && !torchc_is_live(kept.id) ? "released" : "kept");
  };
  std::atexit(report);
  const torchc_context ctx = torchc_context_new();
  static const Reporter kReporter;
  kept = torchc_exp(ctx, torchc_requires_grad_(ctx, ones(ctx, {4}), true));
  std::atexit(report);
  train();
}

void stop_a_worker_at_exit() {
  static std::atomic<bool> is_over = false;
  static auto* const kWorker = new std::thread([] {
    while (!is_over) train();
  });
  *last_act = [] {
    is_over = true;
    kWorker->join();
  };
  train();
}

void call_from_thread_destructors() {
  static pthread_key_t older;
  static pthread_key_t newer;
  pthread_key_create(&older, [](void*) { report(); });
  train();
  pthread_key_create(&newer, [](void*) { report(); });
  std::thread([] {
    thread_local const Reporter kFirst;
    ones(torchc_context_new(), {1});
    thread_local const Reporter kSecond;
    for (const pthread_key_t key : {older, newer}) pthread_setspecific(key, &older);
    train();
  }).join();
}

void make_the_first_call_from_a_thread_destructor() {
  static pthread_key_t key;
  pthread_key_create(&key, [](void*) { report(); });
  std::thread([] {
    torchc_context_new();
    pthread_setspecific(key, &key);
  }).join();
}

void call_from_a_threads_last_round() {
  static pthread_key_t key;
  static torchc_tensor wrapped;
  static float element = 0;
  pthread_key_create(&key, [](void*) {
    static int round = 0;
    if (++round < 3) {
      pthread_setspecific(key, &key);
      return;
    }
    report();
    torchc_release(wrapped.id);
  });
  std::thread([] {
    pthread_setspecific(key, &key);
    train();
    wrapped = torchc_tensor_wrap_memory(torchc_context_new(), &element, sizeof element,
                                        TORCHC_DTYPE_FLOAT32, TORCHC_INTS(1), TORCHC_NONE_LIST,
                                        nullptr, [](void*) { std::puts("freed"); });
  }).join();
}

template <class Function>
Function* openmp(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// Alone, on several threads, and as each member of the host's own team.
void ask_for_threads(int count) {
  std::thread(report).join();
  const int was_dynamic = openmp<int()>("omp_get_dynamic")();
  if (count > 0) torchc_runtime_set_thread_count(torchc_context_new(), count);
  report();
  {
    std::vector<std::jthread> callers(3);
    for (std::jthread& caller : callers) caller = std::jthread(report);
  }
  using Body = void (*)(void*);
  openmp<void(Body, void*, unsigned, unsigned)>("GOMP_parallel")([](void*) { report(); }, nullptr,
                                                                 2, 0);
  report();
  if (openmp<int()>("omp_get_dynamic")() != was_dynamic) std::puts("changed");
  int64_t used = 0;
  torchc_runtime_thread_count(torchc_context_new(), &used);
  std::printf("%d\n", static_cast<int>(used));
}

void run_model(const char* path) {
  const torchc_context ctx = torchc_context_new();
  torchc_runtime_set_thread_count(ctx, 16);
  const torchc_module model = torchc_model_load(ctx, path, nullptr);
  std::printf("%.0f\n", mean(ctx, torchc_module_forward(ctx, model, ones(ctx, {8, 16, 20, 20}))));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int play(char** words, Act* act_at_exit) {
  last_act = act_at_exit;
  const std::map<std::string, std::function<void()>> scenes = {
      {"exit-beside", [&] { exit_beside(words[1], words[2]); }},
      {"exit-handlers", call_from_exit_handlers},
      {"joined-worker", stop_a_worker_at_exit},
      {"thread-destructors", call_from_thread_destructors},
      {"first-call", make_the_first_call_from_a_thread_destructor},
      {"model", [&] { run_model(words[1]); }},
      {"last-round", call_from_a_threads_last_round},
      {"ask-for-threads", [&] { ask_for_threads(std::stoi(words[1])); }}};
  scenes.at(words[0])();
  return kStatus;
}
