#include "torchc/shortcuts.h"

#include "support.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/indexing.h"
#include "torchc/literals.h"
#include "torchc/operators.h"

TEST_CASE_METHOD(Fixture, "the stand-in runs an operator on tiny tensors") {
  const torchc_context stand_in = torchc_context_if_brief(ctx);
  const torchc_tensor input = tensor({-1, 2});
  CHECK(values(torchc_add_Tensor(stand_in, input, input, nullptr)) == Doubles{-2, 4});
  CHECK(values(torchc_clamp_Tensor(stand_in, input, TORCHC_NO_TENSOR, tensor({1}))) ==
        Doubles{-1, 1});
  CHECK(torchc_relu_(stand_in, input).id == input.id);
  CHECK(values(input) == Doubles{0, 2});
  torchc_add_Tensor(stand_in, input, tensor({1, 2, 3}), nullptr);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("must match"));
}

TEST_CASE_METHOD(Fixture, "the stand-in declines whatever could take long, without an error") {
  const torchc_context stand_in = torchc_context_if_brief(ctx);
  const torchc_tensor large = tensor(Doubles(1025, -1));
  CHECK(torchc_relu_(stand_in, large).id == 0);
  CHECK(values(large) == Doubles(1025, -1));
  const torchc_tensor row = tensor(Doubles(33));
  CHECK(torchc_mul_Tensor(stand_in, row, tensor(Doubles(33), {33, 1})).id == 0);
  const torchc_tensor wide =
      torchc_empty_memory_format(ctx, TORCHC_INTS(0, 1 << 30), TORCHC_NO_OPTIONS, nullptr);
  CHECK(torchc_sum_dim_IntList(stand_in, wide, TORCHC_INTS(0), false, nullptr).id == 0);
  CHECK(torchc_neg(stand_in, torchc_to_sparse(ctx, row, nullptr, TORCHC_NONE_LIST, nullptr)).id ==
        0);
  CHECK(torchc_special_zeta(stand_in, row, row).id == 0);
  CHECK(torchc_repeat(stand_in, row, TORCHC_INTS(2)).id == 0);
  CHECK(torchc_neg(stand_in, {ctx.id}).id == 0);
  CHECK_FALSE(torchc_release(stand_in.id));
  CHECK_FALSE(torchc_failed(ctx));
}

TEST_CASE_METHOD(Fixture, "the stand-in makes views of any size, but no copies") {
  const torchc_context stand_in = torchc_context_if_brief(ctx);
  const torchc_tensor large = tensor(Doubles(2000), {2, 1000});
  CHECK(shape(torchc_t(stand_in, large)) == Ints{1000, 2});
  const torchc_tensor sparse = torchc_to_sparse(ctx, large, nullptr, TORCHC_NONE_LIST, nullptr);
  CHECK(torchc_t(stand_in, sparse).id == 0);
  CHECK(torchc_tensor_get_item(stand_in, sparse, TORCHC_ITEMS(TORCHC_AT(0))).id == 0);
  CHECK_FALSE(torchc_failed(ctx));
}

TEST_CASE_METHOD(Fixture, "only a context has a stand-in") {
  CHECK(torchc_context_if_brief({tensor({1}).id}).id == 0);
}
