#include "torchc/memory.h"

#include <array>
#include <numeric>

#include "support.h"
#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/literals.h"
#include "torchc/operators.h"

namespace {

void count(void* counter) { ++*static_cast<int*>(counter); }

}  // namespace

TEST_CASE_METHOD(Fixture, "reading converts, and never reinterprets") {
  std::array<int32_t, 4> narrow{};
  torchc_tensor_read(ctx, tensor({0, 1, 2, 3}, {}, TORCHC_DTYPE_INT64), TORCHC_DTYPE_INT32,
                     narrow.data(), sizeof narrow);
  CHECK(narrow == std::array{0, 1, 2, 3});
}

TEST_CASE_METHOD(Fixture, "a buffer of the wrong size is left untouched") {
  std::vector<float> room(10, 7);
  torchc_tensor_read(ctx, torchc_zeros(ctx, TORCHC_INTS(100), TORCHC_NO_OPTIONS),
                     TORCHC_DTYPE_FLOAT32, room.data(), 40);
  CHECK_THAT(take_error(TORCHC_ERROR_VALUE),
             ContainsSubstring("400 bytes") && ContainsSubstring("has 40"));
  CHECK(room == std::vector<float>(10, 7));
}

TEST_CASE_METHOD(Fixture, "every dtype's bytes come back exactly") {
  std::array<uint8_t, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  for (torchc_dtype type = TORCHC_DTYPE_UINT8; type <= TORCHC_DTYPE_FLOAT4_E2M1FN_X2; ++type) {
    INFO(type);
    torchc_tensor_info info;
    REQUIRE(torchc_tensor_get_info(
        ctx, torchc_empty_memory_format(ctx, TORCHC_INTS(0), options(type), nullptr), &info));
    const torchc_tensor made = torchc_tensor_from_memory(
        ctx, bytes.data(), 256, type, TORCHC_INTS(256 / info.element_size), TORCHC_NO_OPTIONS);
    std::array<uint8_t, 256> back{};
    torchc_tensor_read(ctx, made, type, back.data(), 256);
    CHECK(dtype(made) == type);
    CHECK(back == bytes);
  }
}

TEST_CASE_METHOD(Fixture, "any byte but zero is true") {
  const torchc_tensor flags =
      torchc_tensor_from_memory(ctx, TORCHC_ARRAY(uint8_t, 0, 1, 200), 3, TORCHC_DTYPE_BOOL,
                                TORCHC_INTS(3), TORCHC_NO_OPTIONS);
  CHECK(values(torchc_sum(ctx, flags, nullptr)) == Doubles{2});
}

TEST_CASE_METHOD(Fixture, "reading follows strides, lazy negation, sparsity and odd addresses") {
  const torchc_tensor grid = tensor({1, 2, 3, 4}, {2, 2}, TORCHC_DTYPE_FLOAT64);
  CHECK(values(torchc_t(ctx, grid)) == Doubles{1, 3, 2, 4});
  CHECK(values(torchc_imag(ctx, torchc_conj(ctx, torchc_view_as_complex(ctx, grid)))) ==
        Doubles{-2, -4});
  CHECK(values(torchc_to_sparse(ctx, grid, nullptr, TORCHC_NONE_LIST, nullptr)) ==
        Doubles{1, 2, 3, 4});
  alignas(2) std::array<uint8_t, 9> odd{};
  torchc_tensor_read(ctx, grid, TORCHC_DTYPE_INT16, &odd[1], 8);
  CHECK(odd == std::array<uint8_t, 9>{0, 1, 0, 2, 0, 3, 0, 4, 0});
}

TEST_CASE_METHOD(Fixture, "a tensor made from memory has its own copy") {
  Doubles source = {0.1, 2};
  const torchc_tensor made = torchc_tensor_from_memory(ctx, source.data(), 16, TORCHC_DTYPE_FLOAT64,
                                                       TORCHC_INTS(2), TORCHC_NO_OPTIONS);
  source = {9, 9};
  CHECK(values(made) == Doubles{0.1, 2});
}

TEST_CASE_METHOD(Fixture, "wrapped memory is given back once, when its last view goes") {
  std::array<float, 4> memory = {1, 2, 3, 4};
  int deleted = 0;
  const torchc_tensor whole =
      torchc_tensor_wrap_memory(ctx, memory.data(), sizeof memory, TORCHC_DTYPE_FLOAT32,
                                TORCHC_INTS(2, 2), TORCHC_INTS(1, 2), &deleted, count);
  const torchc_tensor row = torchc_select_int(ctx, whole, 0, 0);
  torchc_release(whole.id);
  torchc_neg_(ctx, row);
  CHECK(memory == std::array<float, 4>{-1, 2, -3, 4});
  CHECK(deleted == 0);
  torchc_release(row.id);
  CHECK(deleted == 1);
}

TEST_CASE_METHOD(Fixture, "strides that leave the buffer are refused, and the deleter still runs") {
  std::array<float, 4> memory{};
  int deleted = 0;
  torchc_tensor_wrap_memory(ctx, memory.data(), sizeof memory, TORCHC_DTYPE_FLOAT32, TORCHC_INTS(3),
                            TORCHC_INTS(2), &deleted, count);
  CHECK_THAT(take_error(TORCHC_ERROR_VALUE), ContainsSubstring("reach 20 bytes"));
  CHECK(deleted == 1);
}

TEST_CASE_METHOD(Fixture, "one call gives all the metadata") {
  const torchc_tensor base = torchc_view(ctx, leaf({0, 1, 2, 3, 4, 5}), TORCHC_INTS(2, 3));
  torchc_tensor_info info;
  REQUIRE(torchc_tensor_get_info(ctx, torchc_narrow(ctx, base, 1, 1, 2), &info));
  CHECK(Ints(info.shape, info.shape + info.rank) == Ints{2, 2});
  CHECK(Ints(info.strides, info.strides + info.rank) == Ints{3, 1});
  CHECK(Ints{info.numel, info.element_size, info.storage_offset} == Ints{4, 4, 1});
  CHECK(std::string(info.device) == "cpu");
  CHECK(info.layout == TORCHC_LAYOUT_STRIDED);
  CHECK(*static_cast<float*>(info.data) == 1);
  CHECK((info.requires_grad && !info.is_leaf && !info.is_contiguous));
}
