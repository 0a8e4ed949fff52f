#include "scopes.h"

#include "runtime/error.h"

namespace torchc::capi {
namespace {

std::atomic<uint64_t> scopes_opened = 0;

}  // namespace

// Forgets released handles before growing, so a long-lived scope stays as small as what it owns.
void Scopes::Scope::make_room() {
  if (ids.size() < ids.capacity()) return;
  std::erase_if(ids, [this](uint64_t id) { return !handles::is_in_scope(id, serial); });
  ids.reserve(2 * ids.size() + 64);
}

Scopes::~Scopes() {
  while (depth_ > 0) release_innermost();
}

void Scopes::open() {
  if (depth_ == scopes_.size()) scopes_.emplace_back();
  scopes_[depth_++].serial = scopes_opened.fetch_add(1, std::memory_order_relaxed) + 1;
}

void Scopes::close() {
  if (depth_ == 0) fail(ErrorKind::Value, "no scope is open");
  release_innermost();
}

void Scopes::release_innermost() noexcept {
  Scope& scope = scopes_[--depth_];
  for (const uint64_t id : scope.ids) handles::release_from_scope(id, scope.serial);
  scope.ids.clear();
}

uint64_t Scopes::own(HandleKind kind, Payload&& payload) {
  if (depth_ == 0) return newest_ = handles::insert(kind, std::move(payload));
  Scope& scope = scopes_[depth_ - 1];
  scope.make_room();
  newest_ = handles::insert(kind, std::move(payload), scope.serial);
  return scope.ids.emplace_back(newest_);
}

void Scopes::keep(uint64_t id) {
  if (depth_ == 0) fail(ErrorKind::Value, "no scope is open");
  const Pin pin(id);
  if (!pin || pin->scope != scopes_[depth_ - 1].serial) return;
  if (depth_ == 1) {
    pin->scope = 0;
    return;
  }
  Scope& outer = scopes_[depth_ - 2];
  outer.make_room();
  outer.ids.push_back(id);
  pin->scope = outer.serial;
}

}  // namespace torchc::capi
