/* Compiled once, and run against each build of libtorchc. It prints one finding a line. */
#include <stdio.h>
#include <torchc.h>

static void print_values(torchc_context ctx, const char* label, torchc_tensor tensor) {
  float values[2];
  if (torchc_tensor_read(ctx, tensor, TORCHC_DTYPE_FLOAT32, values, sizeof values)) {
    printf("%s: %.4g %.4g\n", label, values[0], values[1]);
    return;
  }
  const bool unavailable = torchc_error_get_kind(ctx) == TORCHC_ERROR_UNAVAILABLE;
  printf("%s: %s, %s\n", label, unavailable ? "unavailable" : "error", torchc_error_message(ctx));
  torchc_error_clear(ctx);
}

static torchc_tensor pair(torchc_context ctx, float first, float second) {
  const float values[] = {first, second};
  return torchc_tensor_from_memory(ctx, values, sizeof values, TORCHC_DTYPE_FLOAT32, TORCHC_INTS(2),
                                   TORCHC_NO_OPTIONS);
}

int main(void) {
  const torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);

  const torchc_value version = torchc_runtime_libtorch_version(ctx);
  size_t size = 0;
  const char* text = torchc_value_data(ctx, version, &size);
  if (text == NULL) {
    fprintf(stderr, "%s\n", torchc_error_message(ctx));
    return 1;
  }
  printf("libtorch: %.*s\n", (int)size, text);

  const torchc_tensor x = torchc_requires_grad_(ctx, pair(ctx, -2, 3), true);
  const torchc_tensor y = torchc_leaky_relu(ctx, x, NULL);
  print_values(ctx, "default slope", y);
  print_values(ctx, "scaled sum", torchc_add_Tensor(ctx, x, pair(ctx, 1, 2), TORCHC_INT(10)));
  torchc_tensor_backward(ctx, torchc_dot(ctx, x, x), TORCHC_NO_TENSOR, NULL, false,
                         TORCHC_NONE_LIST);
  print_values(ctx, "gradient", torchc_tensor_grad(ctx, x));
  int64_t count = 0;
  torchc_numel(ctx, x, &count);
  printf("elements: %d\n", (int)count);
  print_values(ctx, "bad index", torchc_select_int(ctx, x, 0, 5));

  /* The older releases lack this operator. */
  const torchc_tensor root = torchc_linalg_matrix_sqrth(ctx, torchc_diag(ctx, pair(ctx, 4, 9), 0));
  print_values(ctx, "square root", torchc_diag(ctx, root, 0));

  torchc_release(ctx.id);
  printf("live handles: %d\n", (int)torchc_live_handles());
  return 0;
}
