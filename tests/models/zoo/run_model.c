/* run-model MODEL CALLS RESULTS: CALLS holds a list of (with gradients, keyword arguments). */
#include <stdio.h>

#include "torchc.h"

enum { kMostCalls = 16 };

int main(int count, char** words) {
  if (count != 4) return 2;
  const torchc_context ctx = torchc_context_new();
  torchc_scope_open(ctx);
  const torchc_module model = torchc_model_load(ctx, words[1], NULL);
  const torchc_value calls = torchc_io_load(ctx, words[2], NULL);
  int64_t length = 0;
  torchc_value_length(ctx, calls, &length);
  if (length > kMostCalls) return 2;
  torchc_value results[kMostCalls] = {{0}};
  for (int64_t place = 0; place < length; ++place) {
    const torchc_value call = torchc_value_at(ctx, calls, place);
    bool gradients = false;
    torchc_value_to_bool(ctx, torchc_value_at(ctx, call, 0), &gradients);
    torchc_context_set_grad_enabled(ctx, gradients);
    results[place] = torchc_module_call(ctx, model, TORCHC_NO_VALUE, torchc_value_at(ctx, call, 1));
  }
  const bool saved = torchc_io_save(ctx, torchc_value_list(ctx, results, length), words[3], NULL);
  if (!saved) fprintf(stderr, "%s\n", torchc_error_message(ctx));
  torchc_release(ctx.id);
  return saved ? 0 : 1;
}
