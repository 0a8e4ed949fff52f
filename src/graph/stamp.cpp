#include "graph/stamp.h"

#include <ATen/ATen.h>

#include "runtime/untracked.h"

namespace torchc::graph {
namespace {

constexpr size_t kWholeBytes = 8192;
constexpr size_t kSamples = 32;
constexpr size_t kSampleBytes = 64;

std::string samples_of(const at::Tensor& tensor) {
  if (!tensor.is_cpu()) return {};
  const std::string_view bytes(
      static_cast<const char*>(tensor.const_data_ptr()),
      at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize()));
  if (bytes.size() <= kWholeBytes) return std::string(bytes);
  std::string samples;
  for (size_t index = 0; index < kSamples; ++index) {
    samples += bytes.substr((bytes.size() - kSampleBytes) * index / (kSamples - 1), kSampleBytes);
  }
  return samples;
}

}  // namespace

Stamp::Stamp(const at::Tensor& tensor)
    : alias_(tensor.detach()), version_(tensor._version()), samples_(samples_of(tensor)) {}

bool Stamp::matches(const at::Tensor& tensor) const {
  return !untracked::may_change(tensor) && tensor._version() == version_ &&
         alias_._version() == version_ && tensor.const_data_ptr() == alias_.const_data_ptr() &&
         tensor.sizes() == alias_.sizes() && tensor.strides() == alias_.strides() &&
         samples_of(tensor) == samples_;
}

}  // namespace torchc::graph
