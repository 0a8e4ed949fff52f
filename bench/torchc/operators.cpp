#include "session.h"

namespace bench {
namespace {

torchc_tensor randn(int64_t count) { return torchc_randn(context(), &count, 1, TORCHC_NO_OPTIONS); }

const Registration kAdd("add-4", "micro", [] {
  const torchc_context ctx = context();
  const torchc_tensor a = randn(4);
  const torchc_tensor b = randn(4);
  return Case{[=] { require(torchc_release(torchc_add_Tensor(ctx, a, b, nullptr).id)); },
              {mean_magnitude(torchc_add_Tensor(ctx, a, b, nullptr))}};
});

const Registration kElementwise("elementwise-64mb", "micro", [] {
  const torchc_context ctx = context();
  const torchc_tensor a = randn(1 << 24);
  const torchc_tensor b = randn(1 << 24);
  return scoped_case([=] {
    return torchc_relu(ctx, torchc_add_Tensor(ctx, torchc_mul_Tensor(ctx, a, b), b, nullptr));
  });
});

}  // namespace
}  // namespace bench
