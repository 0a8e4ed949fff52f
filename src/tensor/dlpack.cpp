#include "tensor/dlpack.h"

#include <ATen/DLConvertor.h>

#include "runtime/error.h"
#include "runtime/gate.h"
#include "runtime/recording.h"
#include "runtime/storage_watch.h"

namespace torchc::tensor {

DLManagedTensorVersioned* to_dlpack(const at::Tensor& tensor) {
  recording::forbid("reading a tensor on the host");
  // DLPack cannot say any of these, so the receiver would read wrong values or lose gradients.
  if (tensor.requires_grad())
    fail(ErrorKind::Value, "cannot export a tensor that requires grad; detach it");
  if (tensor.is_conj() || tensor.is_neg()) {
    fail(ErrorKind::Value,
         "cannot export a lazily conjugated or negated tensor; call resolve_conj and resolve_neg");
  }
  if (tensor.layout() != at::kStrided)
    fail(ErrorKind::Value, "only a strided tensor can be exported");
  if (tensor.has_storage()) note_lent(tensor.storage());
  DLManagedTensorVersioned* managed = at::toDLPackVersioned(tensor);
  // The receiver may call it at any time, also when LibTorch is gone.
  static const auto kDelete = managed->deleter;
  managed->deleter = [](DLManagedTensorVersioned* self) {
    run_unless_exiting([self] { kDelete(self); });
  };
  return managed;
}

at::Tensor from_dlpack(const DLManagedTensorVersioned& managed,
                       const std::shared_ptr<void>& owner) {
  recording::forbid("making a tensor from host data");
  if (managed.version.major != DLPACK_MAJOR_VERSION) {
    fail(ErrorKind::Value, "DLPack version {} is not supported; version {} is",
         managed.version.major, DLPACK_MAJOR_VERSION);
  }
  const DLTensor& described = managed.dl_tensor;
  if (described.ndim < 0 || (described.ndim > 0 && described.shape == nullptr)) {
    fail(ErrorKind::Value, "the DLPack tensor has no valid shape");
  }
  const at::IntArrayRef shape(described.shape, described.ndim);
  at::OptionalIntArrayRef strides;
  if (described.strides != nullptr) strides = at::IntArrayRef(described.strides, described.ndim);
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] < 0 || (strides && (*strides)[dim] < 0)) {
      fail(ErrorKind::Value, "the DLPack tensor has a negative size or stride; copy it first");
    }
  }
  const at::Device device = at::dlDeviceToTorchDevice(
      described.device.device_type, static_cast<c10::DeviceIndex>(described.device.device_id),
      described.data);

  at::Tensor tensor =
      at::for_blob(static_cast<char*>(described.data) + described.byte_offset, shape)
          .strides(strides)
          .deleter([owner](void*) {})
          .options(at::dtype(at::toScalarType(described.dtype)).device(device))
          .target_device(device)
          .make_tensor();
  return (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 ? tensor.clone() : tensor;
}

void delete_dlpack(void* managed) {
  auto* tensor = static_cast<DLManagedTensorVersioned*>(managed);
  if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace torchc::tensor
