#include "torchc/settings.h"

#include "support.h"
#include "torchc/context.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/random.h"
#include "torchc/tensors.h"

TEST_CASE_METHOD(Fixture, "a generator's state replays its numbers") {
  const torchc_generator generator = torchc_generator_new(ctx, nullptr);
  const auto draw = [&] {
    return values(torchc_rand_generator(ctx, TORCHC_INTS(3), generator, TORCHC_NO_OPTIONS));
  };
  torchc_generator_manual_seed(ctx, generator, -1);
  const torchc_tensor state = torchc_generator_get_state(ctx, generator);
  const Doubles first = draw();
  CHECK(draw() != first);
  torchc_generator_set_state(ctx, generator, state);
  CHECK(draw() == first);
  int64_t seed = 0;
  torchc_generator_initial_seed(ctx, generator, &seed);
  CHECK(seed == -1);
}

TEST_CASE_METHOD(Fixture, "a generator's state cannot be a float tensor") {
  torchc_generator_set_state(ctx, torchc_generator_new(ctx, nullptr), tensor({1, 2}));
  take_error(TORCHC_ERROR_TYPE);
}

TEST_CASE_METHOD(Fixture, "the default dtype reaches the factories, and must be a float") {
  torchc_runtime_set_default_dtype(ctx, TORCHC_DTYPE_FLOAT64);
  const torchc_tensor made = torchc_ones(ctx, TORCHC_INTS(1), TORCHC_NO_OPTIONS);
  torchc_runtime_set_default_dtype(ctx, TORCHC_DTYPE_FLOAT32);
  CHECK(dtype(made) == TORCHC_DTYPE_FLOAT64);
  torchc_runtime_set_default_dtype(ctx, TORCHC_DTYPE_INT64);
  take_error(TORCHC_ERROR_TYPE);
}

TEST_CASE_METHOD(Fixture, "determinism refuses an operator that has no deterministic form") {
  torchc_runtime_set_deterministic(ctx, true, false);
  torchc_put_(ctx, tensor({1}), tensor({0}, {}, TORCHC_DTYPE_INT64), tensor({2}), false);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("deterministic"));
  torchc_runtime_set_deterministic(ctx, false, false);
}

TEST_CASE_METHOD(Fixture, "the TF32 switches read back") {
  bool matmul = false;
  bool cudnn = true;
  torchc_runtime_set_tf32_allowed(ctx, true, false);
  torchc_runtime_is_matmul_tf32_allowed(ctx, &matmul);
  torchc_runtime_is_cudnn_tf32_allowed(ctx, &cudnn);
  torchc_runtime_set_tf32_allowed(ctx, false, true);
  CHECK((matmul && !cudnn));
}
