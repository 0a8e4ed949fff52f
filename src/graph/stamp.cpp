#include "graph/stamp.h"

#include <ATen/ATen.h>

namespace torchc::graph {

std::optional<Stamp> Stamp::of(const at::Tensor& tensor) {
  if (!is_strided(tensor) || tensor.is_quantized() || tensor.is_conj() || tensor.is_neg() ||
      tensor._is_zerotensor()) {
    return std::nullopt;
  }
  std::optional<StorageWatch> watch = StorageWatch::start(tensor.storage());
  if (!watch) return std::nullopt;
  return Stamp(tensor, std::move(*watch));
}

Stamp::Stamp(const at::Tensor& tensor, StorageWatch watch)
    : watch_(std::move(watch)),
      geometry_(tensor),
      values_(at::empty({0}, tensor.options())
                  .set_(watch_.unwatched(), tensor.storage_offset(), tensor.sizes(),
                        tensor.strides())) {}

}  // namespace torchc::graph
