// LibTorch gives a tensor its new shape before it has the memory, so a call that fails can leave a
// tensor that reaches beyond its storage. These guards put the old shape back.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>

#include <exception>
#include <vector>

namespace torchc::tensor {

// If an exception ends its life, the tensor gets back its storage, offset, sizes and strides.
class ShapeGuard {
 public:
  explicit ShapeGuard(at::Tensor tensor);
  ShapeGuard(ShapeGuard&&) noexcept = default;
  ShapeGuard& operator=(ShapeGuard&&) = delete;
  ~ShapeGuard();

 private:
  void restore_strided() const;
  void restore_sparse() const;

  at::Tensor tensor_;
  int exceptions_ = std::uncaught_exceptions();
  at::DimVector sizes_;
  at::DimVector strides_;
  c10::Storage storage_;
  int64_t offset_ = 0;
  std::vector<ShapeGuard> parts_;  // of a sparse tensor
  bool coalesced_ = false;
};

using ShapeGuards = std::vector<ShapeGuard>;

// For the arguments that the schema says are written.
ShapeGuards guard_written_shapes(const c10::FunctionSchema& schema,
                                 c10::ArrayRef<c10::IValue> arguments);

}  // namespace torchc::tensor
