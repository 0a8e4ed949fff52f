#include "support.h"
#include "torchc.h"

namespace {

void count_destruction(void* counter) { ++*static_cast<int*>(counter); }

// A forward and a backward in one: it returns twice the tensor that it gets.
torchc_value doubled(torchc_context ctx, torchc_value arguments, void* /*counter*/) {
  torchc_scope_open(ctx);
  const torchc_tensor given = torchc_value_to_tensor(ctx, torchc_value_at(ctx, arguments, -1));
  return torchc_value_from_tensor(ctx, torchc_add_Tensor(ctx, given, given, nullptr));
}

}  // namespace

TEST_CASE_METHOD(Fixture, "a custom function's callbacks live as long as its graph") {
  int destroyed = 0;
  const torchc_tensor x = leaf({1, 2});
  torchc_scope_open(ctx);
  const torchc_callback both = torchc_callback_new(ctx, doubled, &destroyed, count_destruction);
  const torchc_value arguments = torchc_value_from_tensors(ctx, &x, 1);
  const torchc_value output = torchc_autograd_apply_function(ctx, both, both, arguments);
  torchc_release(both.id);
  const torchc_tensor loss = torchc_sum(ctx, torchc_value_to_tensor(ctx, output), nullptr);
  torchc_tensor_backward(ctx, loss, {}, nullptr, false, nullptr, TORCHC_DEFAULT_LENGTH);
  CHECK(values(torchc_tensor_grad(ctx, x)) == Doubles{2, 2});
  CHECK(destroyed == 0);
  torchc_scope_close(ctx);
  CHECK(destroyed == 1);
}

TEST_CASE_METHOD(Fixture, "removing a hook lets go of its callback") {
  int destroyed = 0;
  const torchc_callback callback = torchc_callback_new(ctx, doubled, &destroyed, count_destruction);
  const torchc_hook hook = torchc_tensor_register_hook(ctx, leaf({1}), callback);
  torchc_release(callback.id);
  CHECK(destroyed == 0);
  REQUIRE(torchc_hook_remove(ctx, hook));
  CHECK(destroyed == 1);
}
