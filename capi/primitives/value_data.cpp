#include "torchc/value_data.h"

#include "boundary.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

std::string data_in(const void* data, size_t size) {
  if (size == 0) return {};
  require_pointer(data, "data");
  return {static_cast<const char*>(data), size};
}

}  // namespace

torchc_value torchc_value_from_text(torchc_context ctx, const char* data, size_t size) {
  return guarded(ctx,
                 [&](Context& context) { return out<torchc_value>(context, data_in(data, size)); });
}

torchc_value torchc_value_from_bytes(torchc_context ctx, const void* data, size_t size) {
  return guarded(ctx, [&](Context& context) {
    return out<torchc_value>(context, Value::bytes(data_in(data, size)));
  });
}

const char* torchc_value_data(torchc_context ctx, torchc_value self, size_t* size_out) {
  return guarded(ctx, [&](Context&) {
    // The handle's own value shares this string, and keeps it alive.
    const auto value = in<Value>(self, "self");
    if (size_out != nullptr) *size_out = value.to_string().size();
    return value.to_string().c_str();
  });
}

const char* torchc_value_to_string(torchc_context ctx, torchc_value self) {
  const char* text = torchc_value_data(ctx, self, nullptr);
  return text != nullptr ? text : "";
}

torchc_value torchc_value_from_handle(torchc_context ctx, uint64_t id) {
  return guarded(ctx, [&](Context& context) {
    if (handles::has_kind(id, HandleKind::Tensor)) {
      return out<torchc_value>(context, in<at::Tensor>(torchc_tensor{id}, "id"));
    }
    return out<torchc_value>(context, object_in(id, "tensor or object", "id"));
  });
}

uint64_t torchc_value_to_handle(torchc_context ctx, torchc_value self) {
  return guarded(ctx, [&](Context& context) {
    const auto value = in<Value>(self, "self");
    return value.is_tensor() ? own(context, value.to_tensor())
                             : own_object(context, value.to_object());
  });
}

bool torchc_value_to_tensors(torchc_context ctx, torchc_value self, torchc_tensor* tensors_out,
                             int64_t tensors_len) {
  return guarded(ctx, [&](Context& context) {
    const auto list = in<Value>(self, "self");
    if (list_length(tensors_out, tensors_len, "tensors_out") != list.items().size()) {
      fail(ErrorKind::Value, "the list has {} items, not {}", list.items().size(), tensors_len);
    }
    // Check every item first, so that a failure leaves no handles behind.
    List<at::Tensor> tensors;
    for (const Value& item : list.items()) tensors.push_back(item.to_optional_tensor());
    for (at::Tensor& tensor : tensors)
      *tensors_out++ = out<torchc_tensor>(context, std::move(tensor));
  });
}
