#include "torchc/shortcuts.h"

#include "boundary.h"
#include "tuning/tiny.h"

using namespace torchc;
using namespace torchc::capi;
using tuning::Arithmetic;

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

torchc_tensor tiny(torchc_context ctx, Arithmetic kind, torchc_tensor self, torchc_tensor other) {
  return guarded(ctx, [&](Context& context) {
    return out<torchc_tensor>(context,
                              tuning::tiny_arithmetic(kind, BorrowedTensor(self, "self").get(),
                                                      BorrowedTensor(other, "other").get()));
  });
}

}  // namespace

double torchc_tensor_peek_float(torchc_tensor self, double otherwise) {
  return peek<double, float, double>(self, otherwise);
}

int64_t torchc_tensor_peek_int(torchc_tensor self, int64_t otherwise) {
  return peek<int64_t, int64_t>(self, otherwise);
}

torchc_tensor torchc_tiny_add(torchc_context ctx, torchc_tensor self, torchc_tensor other) {
  return tiny(ctx, Arithmetic::Add, self, other);
}

torchc_tensor torchc_tiny_sub(torchc_context ctx, torchc_tensor self, torchc_tensor other) {
  return tiny(ctx, Arithmetic::Sub, self, other);
}

torchc_tensor torchc_tiny_mul(torchc_context ctx, torchc_tensor self, torchc_tensor other) {
  return tiny(ctx, Arithmetic::Mul, self, other);
}

torchc_tensor torchc_tiny_div(torchc_context ctx, torchc_tensor self, torchc_tensor other) {
  return tiny(ctx, Arithmetic::Div, self, other);
}
