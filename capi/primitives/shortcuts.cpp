#include "torchc/shortcuts.h"

#include "boundary.h"
#include "if_brief.h"
#include "tuning/tiny.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

template <class Number, class... Elements>
Number peek(torchc_tensor handle, Number number) noexcept {
  const Pin pin(handles::has_kind(handle.id, HandleKind::Tensor) ? handle.id : 0);
  if (!pin) return number;
  const at::Tensor& tensor = pin->payload.tensor;
  if (const void* element = tuning::sole_element(tensor)) {
    ((tensor.dtype().Match<Elements>() ? number = *static_cast<const Elements*>(element) : 0), ...);
  }
  return number;
}

}  // namespace

double torchc_tensor_peek_float(torchc_tensor self, double otherwise) {
  return peek<double, float, double>(self, otherwise);
}

int64_t torchc_tensor_peek_int(torchc_tensor self, int64_t otherwise) {
  return peek<int64_t, int64_t>(self, otherwise);
}

torchc_context torchc_context_if_brief(torchc_context ctx) { return stand_in_for(ctx); }
