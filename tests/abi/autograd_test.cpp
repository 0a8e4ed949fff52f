#include "torchc/autograd.h"

#include "support.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/literals.h"
#include "torchc/operators.h"
#include "torchc/value_data.h"
#include "torchc/values.h"

namespace {

struct Autograd : Fixture {
  [[nodiscard]] bool tracked(torchc_tensor tensor) const {
    bool flag = false;
    torchc_tensor_requires_grad(ctx, tensor, &flag);
    require_no_error();
    return flag;
  }

  [[nodiscard]] torchc_tensor sum_of_squares(torchc_tensor tensor) const {
    return torchc_sum(ctx, torchc_square(ctx, tensor), nullptr);
  }

  [[nodiscard]] torchc_tensor item_of(torchc_value list, int64_t index) const {
    return torchc_value_to_tensor(ctx, torchc_value_at(ctx, list, index));
  }
};

}  // namespace

TEST_CASE_METHOD(Autograd, "a leaf has no grad_fn, and no grad before backward") {
  const torchc_tensor x = leaf({1, 2});
  CHECK(torchc_tensor_grad(ctx, x).id == 0);
  CHECK(torchc_tensor_grad_fn_name(ctx, x).id == 0);
  CHECK(text(torchc_tensor_grad_fn_name(ctx, torchc_neg(ctx, x))) == "NegBackward0");
}

TEST_CASE_METHOD(Autograd, "gradients accumulate while the graph is retained") {
  const torchc_tensor x = leaf({1, 2});
  const torchc_tensor loss = sum_of_squares(x);
  torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, TORCHC_SOME(bool, true), false,
                         TORCHC_NONE_LIST);
  torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, nullptr, false, TORCHC_NONE_LIST);
  CHECK(values(torchc_tensor_grad(ctx, x)) == Doubles{4, 8});
  torchc_tensor_backward(ctx, loss, TORCHC_NO_TENSOR, nullptr, false, TORCHC_NONE_LIST);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("second time"));
}

TEST_CASE_METHOD(Autograd, "backward takes a gradient of the right shape, and chosen inputs") {
  const torchc_tensor x = leaf({1, 2});
  const torchc_tensor y = leaf({3, 4});
  const torchc_tensor product = torchc_mul_Tensor(ctx, x, y);
  torchc_tensor_backward(ctx, product, tensor({1, 1, 1, 1}, {2, 2}), nullptr, false,
                         TORCHC_NONE_LIST);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("[2, 2]"));
  torchc_autograd_backward(ctx, TORCHC_TENSORS(product), TORCHC_TENSORS(tensor({1, 10})), nullptr,
                           false, TORCHC_TENSORS(x));
  CHECK(values(torchc_tensor_grad(ctx, x)) == Doubles{3, 40});
  CHECK(torchc_tensor_grad(ctx, y).id == 0);
}

TEST_CASE_METHOD(Autograd, "grad gives higher derivatives and leaves .grad alone") {
  const torchc_tensor x = leaf({3});
  const auto derivative = [&](torchc_tensor y) {
    return item_of(torchc_autograd_grad(ctx, TORCHC_TENSORS(y), TORCHC_TENSORS(x),
                                        TORCHC_DEFAULT_LIST, nullptr, true, nullptr, false, false),
                   0);
  };
  CHECK(values(derivative(derivative(torchc_pow_Tensor_Scalar(ctx, x, TORCHC_INT(3))))) ==
        Doubles{18});
  CHECK(torchc_tensor_grad(ctx, x).id == 0);
}

TEST_CASE_METHOD(Autograd, "an unused input is an error, None or zeros, as asked") {
  const torchc_tensor x = leaf({1});
  const torchc_tensor unused = leaf({1, 1});
  const auto gradients = [&](const bool* allow_unused, bool materialize) {
    return torchc_autograd_grad(ctx, TORCHC_TENSORS(sum_of_squares(x)), TORCHC_TENSORS(x, unused),
                                TORCHC_DEFAULT_LIST, nullptr, false, allow_unused, false,
                                materialize);
  };
  gradients(nullptr, false);
  CHECK_THAT(take_error(TORCHC_ERROR_RUNTIME), ContainsSubstring("allow_unused"));
  torchc_tensor both[2];
  REQUIRE(torchc_value_to_tensors(ctx, gradients(TORCHC_SOME(bool, true), false), both, 2));
  CHECK(both[1].id == 0);
  CHECK(values(item_of(gradients(nullptr, true), 1)) == Doubles{0, 0});
}

TEST_CASE_METHOD(Autograd, "an assigned gradient must match, and None clears it") {
  const torchc_tensor x = leaf({1, 2});
  torchc_tensor_set_grad(ctx, x, tensor({5, 6}));
  torchc_tensor_set_grad(ctx, x, tensor({1, 2}, {}, TORCHC_DTYPE_FLOAT64));
  CHECK_THAT(take_error(TORCHC_ERROR_TYPE), ContainsSubstring("float64"));
  torchc_tensor_set_grad(ctx, x, tensor({1, 2, 3}));
  CHECK_THAT(take_error(TORCHC_ERROR_VALUE), ContainsSubstring("shape [3]"));
  torchc_tensor_set_grad(
      ctx, x,
      torchc_to_device(ctx, tensor({1, 2}), "meta", TORCHC_DTYPE_FLOAT32, false, false, nullptr));
  CHECK_THAT(take_error(TORCHC_ERROR_VALUE), ContainsSubstring("meta"));
  CHECK(values(torchc_tensor_grad(ctx, x)) == Doubles{5, 6});
  torchc_tensor_set_grad(ctx, x, TORCHC_NO_TENSOR);
  CHECK(torchc_tensor_grad(ctx, x).id == 0);
}

TEST_CASE_METHOD(Autograd, "modes belong to the context, not the thread") {
  const Fixture other;
  const torchc_tensor x = leaf({1});
  torchc_context_set_grad_enabled(ctx, false);
  CHECK_FALSE(tracked(torchc_neg(ctx, x)));
  CHECK(tracked(torchc_neg(other.ctx, x)));
  torchc_context_set_grad_enabled(ctx, true);

  torchc_context_set_inference_mode(ctx, true);
  bool inference = false;
  torchc_is_inference(ctx, torchc_neg(ctx, x), &inference);
  CHECK(inference);
  CHECK(tracked(torchc_neg(other.ctx, x)));
  torchc_context_set_inference_mode(ctx, false);
  CHECK(tracked(torchc_neg(ctx, x)));
}

TEST_CASE_METHOD(Autograd, "batched gradients give a Jacobian's rows") {
  const torchc_tensor x = leaf({2, 3});
  const torchc_value rows = torchc_autograd_grad(
      ctx, TORCHC_TENSORS(torchc_square(ctx, x)), TORCHC_TENSORS(x),
      TORCHC_TENSORS(tensor({1, 0, 0, 1}, {2, 2})), nullptr, false, nullptr, true, false);
  CHECK(values(item_of(rows, 0)) == Doubles{4, 0, 0, 6});
}
