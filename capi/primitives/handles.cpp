#include "torchc/handles.h"

#include "boundary.h"
#include "cuda/devices.h"
#include "runtime/gate.h"
#include "tuning/allocator.h"
#include "tuning/prefetch.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

// A pin on a handle of any kind but a context, which has one owner and one user.
struct AnyHandle {
  explicit AnyHandle(uint64_t id) : pin(handles::has_kind(id, HandleKind::Context) ? 0 : id) {
    if (!pin) fail_on_handle(id, "tensor, value or object", "id");
  }

  Pin pin;
};

constexpr size_t kReleasedTogether = 16;

// What a garbage collector releases has left the cache, so a few tensors are fetched side by side.
int64_t release_together(std::span<const uint64_t> ids) {
  // This fetches the slots.
  if (std::ranges::count_if(ids, handles::is_live) == 0) return 0;
  std::array<Payload, kReleasedTogether> payloads;
  c10::SmallVector<const c10::TensorImpl*, kReleasedTogether> tensors;
  int64_t released = 0;
  for (const uint64_t id : ids) {
    Payload& payload = payloads[released];
    if (!handles::release(id, payload)) continue;
    ++released;
    if (payload.tensor.defined()) tensors.push_back(payload.tensor.unsafeGetTensorImpl());
  }
  tuning::prefetch_to_free(tensors);
  return released;
}

}  // namespace

bool torchc_release(uint64_t id) { return handles::release(id); }

int64_t torchc_release_many(const uint64_t* ids, int64_t ids_len) {
  if (ids == nullptr || !std::in_range<uint32_t>(ids_len)) return 0;
  int64_t released = 0;
  std::span rest(ids, ids_len);
  run_unless_exiting([&] {
    while (!rest.empty()) {
      const size_t count = std::min(rest.size(), kReleasedTogether);
      released += release_together(rest.first(count));
      rest = rest.subspan(count);
    }
  });
  return released + std::ranges::count_if(rest, torchc_release);
}

bool torchc_is_live(uint64_t id) { return handles::is_live(id); }

uint64_t torchc_duplicate(torchc_context ctx, uint64_t id) {
  return guarded(ctx, [&](Context& context) {
    const AnyHandle handle(id);
    return context.scopes.own(handles::kind_of(id), Payload(handle.pin->payload));
  });
}

uint64_t torchc_identity(torchc_context ctx, uint64_t id) {
  return guarded(ctx, [&](Context&) {
    const AnyHandle handle(id);
    const Payload& payload = handle.pin->payload;
    const void* address = payload.object.get();
    if (handles::has_kind(id, HandleKind::Tensor)) address = payload.tensor.unsafeGetTensorImpl();
    if (handles::has_kind(id, HandleKind::Object))
      address = static_cast<const Object*>(address)->identity();
    return reinterpret_cast<uint64_t>(address);
  });
}

uint64_t torchc_newest_handle(torchc_context ctx) {
  uint64_t id = 0;
  run_always(ctx, [&](Context& context) { id = context.scopes.newest(); });
  return id;
}

int64_t torchc_live_handles() { return handles::live_count(); }

int64_t torchc_live_bytes() {
  int64_t on_gpus = 0;
  run_unless_exiting([&] { on_gpus = cuda::allocated_bytes(); });
  return tuning::allocated_bytes() + on_gpus;
}

bool torchc_scope_open(torchc_context ctx) {
  return run_always(ctx, [](Context& context) { context.scopes.open(); });
}

bool torchc_scope_close(torchc_context ctx) {
  return run_always(ctx, [](Context& context) { context.scopes.close(); });
}

bool torchc_scope_keep(torchc_context ctx, uint64_t id) {
  return run_always(ctx, [&](Context& context) {
    const AnyHandle handle(id);
    context.scopes.keep(id);
  });
}

bool torchc_scope_detach(torchc_context ctx, uint64_t id) {
  return run_always(ctx, [&](Context&) { AnyHandle(id).pin->scope = 0; });
}
