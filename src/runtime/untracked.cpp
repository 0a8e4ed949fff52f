#include "runtime/untracked.h"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace torchc::untracked {
namespace {

struct Registry {
  std::mutex mutex;
  // The weak reference keeps the address from being reused.
  std::unordered_map<const c10::StorageImpl*, c10::weak_intrusive_ptr<c10::StorageImpl>> storages;
  size_t prune_at = 0;
};

std::atomic<bool> any_noted = false;

Registry& registry() {
  // Never destroyed: other threads may still call in while the process exits.
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

}  // namespace

void note(const at::Tensor& tensor) {
  if (!tensor.defined() || !tensor.has_storage()) return;
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  if (all.storages.size() >= all.prune_at) {
    std::erase_if(all.storages, [](const auto& entry) { return entry.second.expired(); });
    all.prune_at = 2 * all.storages.size() + 64;
  }
  all.storages.try_emplace(tensor.storage().unsafeGetStorageImpl(),
                           tensor.storage().getWeakStorageImpl());
  any_noted = true;
}

bool may_change(const at::Tensor& tensor) {
  if (!any_noted || !tensor.has_storage()) return false;
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  return all.storages.contains(tensor.storage().unsafeGetStorageImpl());
}

}  // namespace torchc::untracked
