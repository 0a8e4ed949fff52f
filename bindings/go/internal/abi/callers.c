#include "callers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <torchc.h>

enum { kCacheLine = 64 };

/* Only its thread writes it. When that ends, a new thread may take it over. */
struct torchc_go_thread {
  _Alignas(kCacheLine) _Atomic uint64_t call;
  atomic_int turns;
  _Atomic clockid_t clock;
  atomic_bool is_taken;
  torchc_go_thread* next;
};

static torchc_go_thread* _Atomic threads;
static _Thread_local torchc_go_thread* own;
static pthread_key_t key;

static void give_back(void* thread) {
  own = NULL;
  ((torchc_go_thread*)thread)->turns = 0;
  ((torchc_go_thread*)thread)->is_taken = false;
}

static void make_key(void) { pthread_key_create(&key, give_back); }

static torchc_go_thread* take(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  torchc_go_thread* thread = threads;
  while (thread != NULL && atomic_exchange(&thread->is_taken, true)) thread = thread->next;
  if (thread == NULL) {
    thread = aligned_alloc(kCacheLine, sizeof *thread);
    if (thread == NULL) return NULL;
    *thread = (torchc_go_thread){.is_taken = true, .next = threads};
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread)) {
    }
  }
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  thread->clock = clock;
  pthread_setspecific(key, thread);
  return thread;
}

torchc_go_thread* torchc_go_begin(bool has_turn) {
  if (!has_turn) return NULL;
  if (own == NULL) own = take();
  torchc_go_thread* thread = own;
  if (thread == NULL) return NULL;
  if (thread->turns == 0)
    atomic_store_explicit(&thread->call, thread->call + 1, memory_order_relaxed);
  atomic_store_explicit(&thread->turns, thread->turns + 1, memory_order_release);
  return thread;
}

void torchc_go_end(torchc_go_thread** thread) {
  if (*thread != NULL)
    atomic_store_explicit(&(*thread)->turns, (*thread)->turns - 1, memory_order_release);
}

bool torchc_go_has_turn(void) { return own != NULL && own->turns > 0; }

torchc_go_thread* torchc_go_next(torchc_go_thread* previous) {
  return previous != NULL ? previous->next : threads;
}

torchc_go_activity torchc_go_activity_of(torchc_go_thread* thread) {
  const int turns = thread->turns;
  struct timespec used = {0};
  if (turns > 0) clock_gettime(thread->clock, &used);
  return (torchc_go_activity){thread->call, (used.tv_sec * 1000000000) + used.tv_nsec, turns};
}

int64_t torchc_go_thread_count(void) {
  const torchc_context ctx = torchc_context_new();
  int64_t count = 0;
  torchc_runtime_thread_count(ctx, &count);
  torchc_release(ctx.id);
  return count;
}
