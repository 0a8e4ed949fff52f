#include "torchc/memory.h"

#include "boundary.h"
#include "host_data.h"
#include "tensor/dlpack.h"
#include "tensor/host_memory.h"
#include "tensor/properties.h"

using namespace torchc;
using namespace torchc::capi;

namespace {

template <class Byte, class Void>
std::span<Byte> bytes_in(Void* data, size_t size, const char* argument) {
  if (size > 0) require_pointer(data, argument);
  return {static_cast<Byte*>(data), size};
}

void describe(const at::Tensor& tensor, torchc_tensor_info& info) {
  const at::IntArrayRef shape = tensor::shape(tensor);
  if (shape.size() > TORCHC_MAX_RANK) {
    fail(ErrorKind::Value, "the tensor has {} dimensions; the limit is {}", shape.size(),
         TORCHC_MAX_RANK);
  }
  const bool strided = tensor.layout() == at::kStrided;
  info.dtype = enum_to_c(tensor.scalar_type());
  info.layout = enum_to_c(tensor.layout());
  info.rank = tensor.dim();
  info.numel = tensor.numel();
  info.element_size = tensor.element_size();
  info.storage_offset = strided ? tensor.storage_offset() : 0;
  info.data = nullptr;
  info.requires_grad = tensor.requires_grad();
  info.is_leaf = tensor.is_leaf();
  info.is_contiguous = strided && tensor.is_contiguous();
  info.is_inference = tensor.is_inference();
  const std::string device = tensor.device().str();
  info.device[device.copy(info.device, sizeof(info.device) - 1)] = '\0';
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    info.shape[dim] = shape[dim];
    info.strides[dim] = strided ? tensor.strides()[dim] : 0;
  }
}

}  // namespace

bool torchc_tensor_describe(torchc_context ctx, torchc_tensor self, torchc_tensor_info* info_out) {
  return guarded(ctx, [&](Context&) {
    require_pointer(info_out, "info_out");
    describe(BorrowedTensor(self, "self").get(), *info_out);
  });
}

bool torchc_tensor_get_info(torchc_context ctx, torchc_tensor self, torchc_tensor_info* info_out) {
  return guarded(ctx, [&](Context&) {
    require_pointer(info_out, "info_out");
    const BorrowedTensor borrowed(self, "self");
    describe(borrowed.get(), *info_out);
    info_out->data = tensor::lend_memory(borrowed.get());
  });
}

torchc_tensor torchc_tensor_from_memory(torchc_context ctx, const void* data, size_t size,
                                        torchc_dtype dtype, const int64_t* shape, int64_t shape_len,
                                        torchc_options options) {
  return guarded(ctx, [&](Context& context) {
    return out<torchc_tensor>(
        context, tensor::copy_from_memory(bytes_in<const std::byte>(data, size, "data"),
                                          in<at::ScalarType>(dtype, "dtype"),
                                          list_in<int64_t>(shape, shape_len, "shape", 0),
                                          options_in(options)));
  });
}

torchc_tensor torchc_tensor_wrap_memory(torchc_context ctx, void* data, size_t size,
                                        torchc_dtype dtype, const int64_t* shape, int64_t shape_len,
                                        const int64_t* strides, int64_t strides_len,
                                        void* user_data, torchc_destructor deleter) {
  HostData owner(user_data, deleter);
  return guarded(ctx, [&](Context& context) {
    return out<torchc_tensor>(
        context, tensor::wrap_memory(bytes_in<std::byte>(data, size, "data"),
                                     in<at::ScalarType>(dtype, "dtype"),
                                     list_in<int64_t>(shape, shape_len, "shape", 0),
                                     optional_list_in<int64_t>(strides, strides_len, "strides", 0),
                                     std::make_shared<HostData>(std::move(owner))));
  });
}

bool torchc_tensor_read(torchc_context ctx, torchc_tensor self, torchc_dtype dtype, void* buffer,
                        size_t size) {
  return guarded(ctx, [&](Context&) {
    tensor::copy_to_memory(BorrowedTensor(self, "self").get(), in<at::ScalarType>(dtype, "dtype"),
                           bytes_in<std::byte>(buffer, size, "buffer"));
  });
}

DLManagedTensorVersioned* torchc_tensor_to_dlpack(torchc_context ctx, torchc_tensor self) {
  return guarded(ctx,
                 [&](Context&) { return tensor::to_dlpack(BorrowedTensor(self, "self").get()); });
}

torchc_tensor torchc_tensor_from_dlpack(torchc_context ctx, DLManagedTensorVersioned* managed) {
  HostData owner(managed, tensor::delete_dlpack);
  return guarded(ctx, [&](Context& context) {
    require_pointer(managed, "managed");
    return out<torchc_tensor>(
        context, tensor::from_dlpack(*managed, std::make_shared<HostData>(std::move(owner))));
  });
}
