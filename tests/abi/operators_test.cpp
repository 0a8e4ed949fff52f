#include "torchc/operators.h"

#include "support.h"
#include "torchc/autograd.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/literals.h"
#include "torchc/tensors.h"
#include "torchc/value_data.h"
#include "torchc/values.h"

TEST_CASE_METHOD(Fixture, "a null scalar is the default") {
  const torchc_tensor input = tensor({-2, 3}, {}, TORCHC_DTYPE_FLOAT64);
  CHECK(values(torchc_leaky_relu(ctx, input, TORCHC_FLOAT(0.25))) == Doubles{-0.5, 3});
  CHECK(values(torchc_leaky_relu(ctx, input, nullptr)) == Doubles{-0.02, 3});
}

TEST_CASE_METHOD(Fixture, "a list of results has the length that the operator chose") {
  const torchc_value chunks = torchc_chunk(ctx, tensor({0, 1, 2, 3, 4, 5, 6}), 3, 0);
  torchc_tensor parts[3];
  CHECK_FALSE(torchc_value_to_tensors(ctx, chunks, parts, 2));
  CHECK_THAT(take_error(TORCHC_ERROR_VALUE), ContainsSubstring("3 items"));
  REQUIRE(torchc_value_to_tensors(ctx, chunks, parts, 3));
  CHECK(values(parts[0]) == Doubles{0, 1, 2});
  CHECK(values(parts[1]) == Doubles{3, 4, 5});
  CHECK(values(parts[2]) == Doubles{6});
}

TEST_CASE_METHOD(Fixture, "several results are written through pointers") {
  torchc_tensor largest;
  torchc_tensor place;
  REQUIRE(torchc_max_dim(ctx, tensor({4, 9, 2}), 0, false, &largest, &place));
  CHECK(values(largest) == Doubles{9});
  CHECK(values(place) == Doubles{1});
}

TEST_CASE_METHOD(Fixture, "an out form returns the handle that it was given") {
  const torchc_tensor out = tensor({0, 0});
  CHECK(torchc_neg_out(ctx, tensor({1, 2}), out).id == out.id);
  CHECK(values(out) == Doubles{-1, -2});
}

TEST_CASE_METHOD(Fixture, "None differs from an empty list") {
  const torchc_tensor input = tensor({1, 2, 3, 4}, {1, 1, 2, 2});
  CHECK(shape(torchc_upsample_nearest2d_vec(ctx, input, TORCHC_NONE_LIST, TORCHC_FLOATS(2, 2))) ==
        Ints{1, 1, 4, 4});
  torchc_upsample_nearest2d_vec(ctx, input, TORCHC_EMPTY_LIST, TORCHC_FLOATS(2, 2));
  take_error(TORCHC_ERROR_RUNTIME);
}

TEST_CASE_METHOD(Fixture, "one item fills a sized list, and a default list can be asked for") {
  const torchc_tensor pooled =
      torchc_max_pool2d(ctx, tensor({1, 2, 3, 4}, {1, 2, 2}), TORCHC_INTS(2), TORCHC_DEFAULT_LIST,
                        TORCHC_DEFAULT_LIST, TORCHC_DEFAULT_LIST, false);
  CHECK(values(pooled) == Doubles{4});
  torchc_zeros(ctx, TORCHC_DEFAULT_LIST, TORCHC_NO_OPTIONS);
  CHECK(take_error(TORCHC_ERROR_VALUE) == "size has no default");
}

TEST_CASE_METHOD(Fixture, "scalars keep their kind") {
  const auto full = [&](const torchc_scalar* value) {
    return torchc_full(ctx, TORCHC_INTS(1), value, TORCHC_NO_OPTIONS);
  };
  CHECK(dtype(full(TORCHC_BOOL(true))) == TORCHC_DTYPE_BOOL);
  CHECK(dtype(full(TORCHC_INT(1))) == TORCHC_DTYPE_INT64);
  CHECK(dtype(full(TORCHC_FLOAT(1))) == TORCHC_DTYPE_FLOAT32);
  CHECK(dtype(full(TORCHC_COMPLEX(1, 2))) == TORCHC_DTYPE_COMPLEX64);
  torchc_scalar item;
  torchc_item(
      ctx, torchc_full(ctx, TORCHC_INTS(1), TORCHC_UINT(UINT64_MAX), options(TORCHC_DTYPE_UINT64)),
      &item);
  CHECK(item.kind == TORCHC_SCALAR_UINT);
  CHECK(static_cast<uint64_t>(item.integer) == UINT64_MAX);
}

TEST_CASE_METHOD(Fixture, "options leave a factory its own default dtype") {
  const torchc_options on_cpu = torchc_options_new(ctx, nullptr, "cpu", nullptr, false, false);
  CHECK(dtype(torchc_randint(ctx, 5, TORCHC_INTS(2), on_cpu)) == TORCHC_DTYPE_INT64);
  CHECK(dtype(torchc_ones_like(ctx, tensor({1}, {}, TORCHC_DTYPE_INT8), on_cpu, nullptr)) ==
        TORCHC_DTYPE_INT8);
  bool tracked = false;
  const torchc_options tracking = torchc_options_new(ctx, nullptr, nullptr, nullptr, false, true);
  torchc_tensor_requires_grad(ctx, torchc_ones(ctx, TORCHC_INTS(1), tracking), &tracked);
  CHECK(tracked);
}

TEST_CASE_METHOD(Fixture, "enums and devices are checked") {
  torchc_to_dtype(ctx, tensor({1}), 999, false, false, nullptr);
  CHECK(take_error(TORCHC_ERROR_VALUE) == "dtype: 999 is not a torchc_dtype");
  torchc_contiguous(ctx, tensor({1}), 0);
  take_error(TORCHC_ERROR_VALUE);
  for (const std::string device : {"gpu", "cuda:139", "cuda:256"}) {
    torchc_options_new(ctx, nullptr, device.c_str(), nullptr, false, false);
    CHECK_THAT(take_error(TORCHC_ERROR_VALUE), ContainsSubstring(device + "' is not a device"));
  }
}

TEST_CASE_METHOD(Fixture, "the index macros spell Python's indices") {
  const torchc_tensor grid = tensor({0, 1, 2, 3, 4, 5}, {2, 3});
  CHECK(values(torchc_tensor_get_item(
            ctx, grid, TORCHC_ITEMS(TORCHC_AT(-1), TORCHC_SLICE(0, 3, 2)))) == Doubles{3, 5});
  CHECK(shape(torchc_tensor_get_item(
            ctx, grid, TORCHC_ITEMS(TORCHC_NEW_AXIS, TORCHC_ELLIPSIS, TORCHC_FROM(1)))) ==
        Ints{1, 2, 2});
  const torchc_tensor mask = tensor({1, 0, 1}, {}, TORCHC_DTYPE_BOOL);
  torchc_tensor_set_item_Scalar(ctx, grid, TORCHC_ITEMS(TORCHC_UP_TO(1), TORCHC_BY(mask)),
                                TORCHC_INT(9));
  CHECK(values(torchc_tensor_get_item(ctx, grid, TORCHC_ITEMS(TORCHC_ALL))) ==
        Doubles{9, 1, 9, 3, 4, 5});
}
