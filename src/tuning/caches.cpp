#include "tuning/caches.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <vector>

namespace torchc::tuning {
namespace {

// setenv may free the list while one of the host's threads reads it. This leaves the old one whole.
void add_to_environment(const std::vector<const char*>& settings) {
  static auto* const list = new std::vector<char*>;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) list->push_back(*each);
  for (const char* setting : settings) list->push_back(const_cast<char*>(setting));
  list->push_back(nullptr);
  std::atomic_ref(environ).store(list->data());
}

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

}  // namespace

// LibTorch hides the functions that would set these, and each new thread reads the first again.
// Each size holds the distinct convolutions of a large network, which would otherwise evict each
// other in every call.
void bound_onednn_caches() {
  std::vector<const char*> settings;
  if (!is_set("LRU_CACHE_CAPACITY")) settings.push_back("LRU_CACHE_CAPACITY=64");
  if (!is_set("ONEDNN_PRIMITIVE_CACHE_CAPACITY") && !is_set("DNNL_PRIMITIVE_CACHE_CAPACITY")) {
    settings.push_back("ONEDNN_PRIMITIVE_CACHE_CAPACITY=192");
  }
  if (!settings.empty()) add_to_environment(settings);
}

}  // namespace torchc::tuning
