#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string_view>

namespace torchc {

// How a factory makes its tensor. What is absent takes the factory's own default.
struct Options {
  static constexpr std::string_view kTypeName = "options";

  std::optional<at::ScalarType> dtype;
  std::optional<at::Layout> layout;
  std::optional<at::Device> device;
  std::optional<bool> pin_memory;
  bool requires_grad = false;

  static Options make(std::optional<at::ScalarType> dtype, std::optional<at::Device> device,
                      std::optional<at::Layout> layout, bool pin_memory, bool requires_grad) {
    return {dtype, layout, device, pin_memory ? std::optional(true) : std::nullopt, requires_grad};
  }

  // Applies what LibTorch's factories leave to their caller.
  [[nodiscard]] at::Tensor finish(at::Tensor made) const {
    if (requires_grad && !made.requires_grad()) made.requires_grad_(true);
    return made;
  }
};

}  // namespace torchc
