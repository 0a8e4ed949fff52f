#include "support.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/value_data.h"
#include "torchc/values.h"

TEST_CASE_METHOD(Fixture, "the first error stays, and later calls do nothing") {
  const torchc_tensor ones = tensor({1, 1});
  CHECK(torchc_select_int(ctx, ones, 0, 5).id == 0);
  CHECK(torchc_add__Tensor(ctx, ones, ones, nullptr).id == 0);
  CHECK(torchc_relu(ctx, TORCHC_NO_TENSOR).id == 0);
  CHECK_THAT(take_error(TORCHC_ERROR_INDEX), ContainsSubstring("index 5 out of range"));
  CHECK(values(ones) == Doubles{1, 1});
}

TEST_CASE_METHOD(Fixture, "a failed result cannot pass for an absent bias") {
  const torchc_tensor input = tensor({1, 2}, {1, 2});
  const torchc_tensor bias = torchc_view(ctx, input, TORCHC_INTS(7));
  CHECK(torchc_linear(ctx, input, input, bias).id == 0);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("shape '[7]' is invalid"));
}

TEST_CASE_METHOD(Fixture, "text can be printed before the context is checked") {
  CHECK(std::string(torchc_value_to_string(ctx, torchc_value_from_string(ctx, "é"))) == "é");
  CHECK(std::string(torchc_value_to_string(ctx, torchc_value_from_int(ctx, 1))).empty());
  CHECK_THAT(take_error(TORCHC_ERROR_TYPE), ContainsSubstring("int"));
}

TEST_CASE_METHOD(Fixture, "mixing dtypes in a product gives one line that names both") {
  torchc_mm(ctx, tensor({1}, {1, 1}, TORCHC_DTYPE_INT32), tensor({1}, {1, 1}));
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME),
             ContainsSubstring("int") && ContainsSubstring("float") && !ContainsSubstring("\n"));
}

TEST_CASE_METHOD(Fixture, "a missing kernel's message leaves out the dispatch table") {
  torchc_cumsum(ctx, torchc_to_sparse(ctx, tensor({1}), nullptr, TORCHC_NONE_LIST, nullptr), 0,
                nullptr);
  CHECK(take_error(TORCHC_ERROR_NOT_IMPLEMENTED).size() < 200);
}

TEST_CASE_METHOD(Fixture, "errors belong to their context") {
  const Fixture other;
  torchc_relu(ctx, TORCHC_NO_TENSOR);
  CHECK(other.values(torchc_relu(other.ctx, other.tensor({-1}))) == Doubles{0});
  CHECK_THAT(take_error(TORCHC_ERROR_HANDLE),
             ContainsSubstring("self") && ContainsSubstring("null"));
}

TEST_CASE("a released context fails every call") {
  const torchc_context ctx = torchc_context_new();
  REQUIRE(torchc_release(ctx.id));
  CHECK(torchc_value_none(ctx).id == 0);
  CHECK(torchc_error_get_kind(ctx) == TORCHC_ERROR_HANDLE);
  CHECK_THAT(torchc_error_message(ctx), ContainsSubstring("released"));
}

TEST_CASE_METHOD(Fixture, "a warning is kept once, until it is taken") {
  const torchc_tensor one = tensor({1});
  for (int repeat = 0; repeat < 3; ++repeat) torchc_std(ctx, one, true);
  const char* warning = torchc_warning_take(ctx);
  REQUIRE(warning != nullptr);
  CHECK_THAT(warning, ContainsSubstring("degrees of freedom"));
  CHECK(torchc_warning_take(ctx) == nullptr);
}
