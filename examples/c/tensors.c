/* Tensors, gradients and errors. */
#include <stdio.h>
#include <torchc.h>

static void show(torchc_context ctx, torchc_tensor tensor) {
  puts(torchc_value_to_string(ctx, torchc_tensor_repr(ctx, tensor, TORCHC_NO_SPELLING)));
}

int main(void) {
  torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx); /* The scope owns every result from here on. */

  const float data[] = {1, 2, 3};
  torchc_tensor x = torchc_tensor_from_memory(ctx, data, sizeof data, TORCHC_DTYPE_FLOAT32,
                                              TORCHC_INTS(3), TORCHC_NO_OPTIONS);
  torchc_requires_grad_(ctx, x, true);
  torchc_tensor loss = torchc_sum(ctx, torchc_square(ctx, x), NULL);
  torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, NULL, false, TORCHC_NONE_LIST);
  show(ctx, torchc_tensor_grad(ctx, x));

  /* After a failure calls do nothing, so one check covers a whole chain. */
  torchc_relu(ctx, torchc_view(ctx, x, TORCHC_INTS(2, 2)));
  if (torchc_failed(ctx)) printf("as expected: %s\n", torchc_error_message(ctx));

  torchc_release(ctx.id); /* This closes the scope too. */
  return 0;
}
