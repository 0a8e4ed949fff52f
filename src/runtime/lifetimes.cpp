#include "runtime/lifetimes.h"

#include <pthread.h>

#include <new>
#include <utility>

#include "runtime/gate.h"
#include "runtime/loaded_objects.h"

// The linker sends this library's own registrations here, also those made while it loads.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*owner*/) {
  return 0;
}

namespace torchc {
namespace {

struct ThreadLocal {
  void (*destroy)(void*);
  void* object;
  ThreadLocal* older;
};

pthread_key_t key;
constinit thread_local ThreadLocal* newest = nullptr;

int destroy_with_thread(void (*destroy)(void*), void* object, void* /*owner*/) {
  auto* added = new (std::nothrow) ThreadLocal{destroy, object, newest};
  if (added == nullptr) return -1;
  newest = added;
  return pthread_setspecific(key, &key);
}

// Keys' destructors run after those of all thread_local objects.
void end_thread(void* /*unused*/) {
  run_unless_exiting([] {
    while (newest != nullptr) {
      const ThreadLocal last = *newest;
      delete std::exchange(newest, last.older);
      last.destroy(last.object);
    }
  });
  mark_thread_ended();
}

}  // namespace

void extend_lifetimes() {
  if (pthread_key_create(&key, end_thread) != 0) throw std::bad_alloc();
  for (const LoadedObject& object : LoadedObject::all()) {
    // The host's own thread_local objects are registered through the C++ library.
    if (!object.is_ours() || object.path().find("/libstdc++") != std::string_view::npos) continue;
    object.redirect("__cxa_atexit", reinterpret_cast<void*>(__wrap___cxa_atexit));
    for (const char* symbol : {"__cxa_thread_atexit", "__cxa_thread_atexit_impl"})
      object.redirect(symbol, reinterpret_cast<void*>(destroy_with_thread));
  }
}

}  // namespace torchc
