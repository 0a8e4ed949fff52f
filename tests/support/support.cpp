#include "support.h"

#include "torchc/context.h"
#include "torchc/handles.h"
#include "torchc/memory.h"
#include "torchc/operators.h"
#include "torchc/tensors.h"
#include "torchc/value_data.h"

namespace {

torchc_tensor_info info_of(const Fixture& fixture, torchc_tensor tensor) {
  torchc_tensor_info info{};
  torchc_tensor_get_info(fixture.ctx, tensor, &info);
  fixture.require_no_error();
  return info;
}

}  // namespace

Fixture::Fixture() : ctx(torchc_context_new()) { torchc_scope_open(ctx); }

Fixture::~Fixture() {
  CHECK(std::string(torchc_error_message(ctx)).empty());
  torchc_release(ctx.id);
}

torchc_tensor Fixture::tensor(const Doubles& values, Ints shape, torchc_dtype dtype) const {
  if (shape.empty()) shape = {std::ssize(values)};
  const torchc_options converted = options(dtype);
  const torchc_tensor made =
      torchc_tensor_from_memory(ctx, values.data(), values.size() * sizeof(double),
                                TORCHC_DTYPE_FLOAT64, shape.data(), std::ssize(shape), converted);
  torchc_release(converted.id);
  return made;
}

torchc_tensor Fixture::leaf(const Doubles& values) const {
  return torchc_requires_grad_(ctx, tensor(values), true);
}

torchc_options Fixture::options(torchc_dtype dtype) const {
  return torchc_options_new(ctx, &dtype, nullptr, nullptr, false, false);
}

Doubles Fixture::values(torchc_tensor tensor) const {
  Doubles values(info_of(*this, tensor).numel);
  torchc_tensor_read(ctx, tensor, TORCHC_DTYPE_FLOAT64, values.data(),
                     values.size() * sizeof(double));
  require_no_error();
  return values;
}

Ints Fixture::shape(torchc_tensor tensor) const {
  const torchc_tensor_info info = info_of(*this, tensor);
  return {info.shape, info.shape + info.rank};
}

torchc_dtype Fixture::dtype(torchc_tensor tensor) const { return info_of(*this, tensor).dtype; }

std::string Fixture::text(torchc_value value) const {
  size_t size = 0;
  const char* data = torchc_value_data(ctx, value, &size);
  require_no_error();
  return {data, size};
}

std::string Fixture::take_error(torchc_error_kind kind) const {
  std::string message = torchc_error_message(ctx);
  INFO(message);
  CHECK(torchc_error_get_kind(ctx) == kind);
  torchc_error_clear(ctx);
  return message;
}

void Fixture::require_no_error() const {
  INFO(torchc_error_message(ctx));
  REQUIRE_FALSE(torchc_failed(ctx));
}
