#include "runtime/storage_watch.h"

#include <c10/core/impl/COW.h>

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace torchc {
namespace {

struct Watched {
  std::mutex mutex;
  std::unordered_map<const c10::StorageImpl*, std::weak_ptr<StorageWatch::State>> states;
};

Watched& watched() {
  // Never destroyed: other threads may still call in while the process exits.
  static auto* const kWatched = new Watched;
  return *kWatched;
}

// LibTorch keeps this flag for memory that another party can write, and only Python sets it. In the
// storage it costs a lender no lock.
bool is_lent(c10::StorageImpl& storage) { return storage.received_cuda(); }

}  // namespace

struct StorageWatch::State {
  explicit State(c10::Storage watched) : storage(std::move(watched)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    Watched& all = watched();
    const std::scoped_lock lock(all.mutex);
    const auto found = all.states.find(storage.unsafeGetStorageImpl());
    if (found != all.states.end() && found->second.expired()) all.states.erase(found);
  }

  c10::Storage storage;
  std::atomic<bool> is_touched = false;
};

namespace {

// A release without this hook has only copy-on-write, which two reading threads can corrupt.
#if __has_include(<c10/core/StorageMaterializer.h>)
void end_watch(c10::StorageImpl* storage) {
  std::shared_ptr<StorageWatch::State> state;  // outlives the lock, which its destructor takes
  Watched& all = watched();
  const std::scoped_lock lock(all.mutex);
  if (const auto entry = all.states.extract(storage)) state = entry.mapped().lock();
  if (state) state->is_touched = true;
}

// LibTorch removes the hook when it has called it.
bool is_hooked(const c10::StorageImpl& storage) { return storage.has_materializer(); }

void hook(c10::StorageImpl& storage) { storage.set_materializer(end_watch); }
#else
bool is_hooked(const c10::StorageImpl& /*storage*/) { return false; }

void hook(c10::StorageImpl& /*storage*/) {}
#endif

}  // namespace

std::optional<StorageWatch> StorageWatch::start(const c10::Storage& storage) {
  c10::StorageImpl& memory = *storage.unsafeGetStorageImpl();
  if (is_lent(memory) || !memory.resizable() || !c10::impl::cow::has_simple_data_ptr(memory)) {
    return std::nullopt;
  }
  std::shared_ptr<State> earlier;  // outlives the lock, which its destructor takes
  Watched& all = watched();
  const std::scoped_lock lock(all.mutex);
  if (const auto found = all.states.find(&memory); found != all.states.end()) {
    earlier = found->second.lock();
  }
  if (!is_hooked(memory)) {
    if (earlier) earlier->is_touched = true;
    hook(memory);
    if (!is_hooked(memory)) return std::nullopt;
  } else if (earlier) {
    return StorageWatch(earlier);
  }
  std::weak_ptr<State>& entry = all.states[&memory];
  auto state = std::make_shared<State>(storage);
  entry = state;
  return StorageWatch(std::move(state));
}

bool StorageWatch::is_untouched() const {
  return !state_->is_touched && is_hooked(*state_->storage.unsafeGetStorageImpl());
}

const c10::Storage& StorageWatch::storage() const { return state_->storage; }

c10::Storage StorageWatch::unwatched() const {
  c10::DataPtr data(
      const_cast<void*>(storage().data()), new c10::Storage(storage()),
      [](void* owner) { delete static_cast<c10::Storage*>(owner); }, storage().device());
  return {c10::Storage::use_byte_size_t(), storage().nbytes(), std::move(data)};
}

void note_write(const c10::Storage& storage) { std::ignore = storage.mutable_data(); }

void note_lent(const c10::Storage& storage) {
  c10::StorageImpl& memory = *storage.unsafeGetStorageImpl();
  if (!is_lent(memory)) memory.set_received_cuda(true);
  note_write(storage);
}

}  // namespace torchc
