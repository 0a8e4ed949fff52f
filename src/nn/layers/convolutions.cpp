// Convolutions, and their transposes.
#include "nn/applying.h"
#include "nn/checks.h"
#include "nn/layers/catalog.h"

namespace torchc::nn {
namespace {

using at::IntArrayRef;
using functional::MaybeTensor;

bool is_transposed(const Arguments& options) { return options.find("output_padding") != nullptr; }

void check_convolution(Arguments& options) {
  fill(options, "kernel_size stride padding dilation output_padding", spatial_dims(options));
  require_positive(options, "kernel_size stride dilation");
  require_non_negative(options, "in_channels out_channels output_padding");
  require_divisible(options, "in_channels out_channels", "groups");
  require_one_of(options, "padding_mode",
                 is_transposed(options) ? "zeros" : "zeros reflect replicate circular");
  if (is_transposed(options) || !options["padding"].is_string()) {
    require_non_negative(options, "padding");
    return;
  }
  require_one_of(options, "padding", "valid same");
  if (options["padding"].to_string() == "same") {
    require(options, "stride", "1 where padding is 'same'", [](double step) { return step == 1; });
  }
}

void build_convolution(Builder& with) {
  Ints shape = {with.number("out_channels"), with.number("in_channels")};
  if (is_transposed(with.options)) std::swap(shape[0], shape[1]);
  shape[1] /= with.number("groups");
  shape.append(ints_of(with.options["kernel_size"]));
  with.parameter("weight", shape);
  with.parameter("bias", with.number("out_channels"), with.flag("bias"));
}

// Before and after each dimension, from the last, as `pad` takes them.
Ints margins(const Value& padding, const Ints& kernel, const Ints& dilation) {
  Ints both;
  for (size_t dim = kernel.size(); dim-- > 0;) {
    const int64_t total = !padding.is_string()            ? 2 * padding.items()[dim].to_int()
                          : padding.to_string() == "same" ? dilation[dim] * (kernel[dim] - 1)
                                                          : 0;
    both.append({total / 2, total - total / 2});
  }
  return both;
}

template <class Padding>
Tensor convolve_with(const Call& call, const Tensor& input, Padding padding) {
  using Convolve = Tensor (*)(const Tensor&, const Tensor&, const MaybeTensor&, IntArrayRef,
                              Padding, IntArrayRef, int64_t);
  constexpr std::array<Convolve, 3> kByDims = {at::conv1d, at::conv2d, at::conv3d};
  return kByDims[spatial_dims(call.module().options()) - 1](
      input, call.tensor("weight"), call.optional_tensor("bias"), ints_of(call["stride"]), padding,
      ints_of(call["dilation"]), call.number("groups"));
}

Value convolve(const Call& call) {
  const Tensor input = call.tensor("input");
  const Value padding = call["padding"];
  if (const Value mode = call["padding_mode"]; mode.to_string() != "zeros") {
    const Ints sides = margins(padding, ints_of(call["kernel_size"]), ints_of(call["dilation"]));
    return convolve_with<IntArrayRef>(call, at::pad(input, sides, mode.to_string()), 0);
  }
  return padding.is_string() ? convolve_with<std::string_view>(call, input, padding.to_string())
                             : convolve_with<IntArrayRef>(call, input, ints_of(padding));
}

// The output padding that gives the size which the caller asked for.
Ints padding_for_size(const Call& call) {
  const Tensor input = call.tensor("input");
  const Ints stride = ints_of(call["stride"]);
  const auto dims = static_cast<int64_t>(stride.size());
  functional::require_rank("input", input, dims + 1, dims + 2);
  Ints extra = ints_of(call["output_size"]);
  if (std::ssize(extra) == input.dim()) extra.erase(extra.begin(), extra.end() - dims);
  if (std::ssize(extra) != dims) {
    fail(ErrorKind::Value, "output_size must have {} or {} items", dims, input.dim());
  }
  for (int64_t dim = 0; dim < dims; ++dim) {
    const auto option = [&](std::string_view name) { return ints_of(call[name])[dim]; };
    const int64_t least = (input.size(dim - dims) - 1) * stride[dim] - 2 * option("padding") +
                          option("dilation") * (option("kernel_size") - 1) + 1;
    if (extra[dim] < least || extra[dim] >= least + stride[dim]) {
      fail(ErrorKind::Value, "output_size[{}] must be from {} to {}, not {}", dim, least,
           least + stride[dim] - 1, extra[dim]);
    }
    extra[dim] -= least;
  }
  return extra;
}

Value convolve_transposed(const Call& call) {
  constexpr std::array kByDims = {at::conv_transpose1d, at::conv_transpose2d, at::conv_transpose3d};
  return kByDims[spatial_dims(call.module().options()) - 1](
      call.tensor("input"), call.tensor("weight"), call.optional_tensor("bias"),
      ints_of(call["stride"]), ints_of(call["padding"]),
      call["output_size"].is_none() ? ints_of(call["output_padding"]) : padding_for_size(call),
      call.number("groups"), ints_of(call["dilation"]));
}

Recipe convolution(Forward forward, std::string_view inputs) {
  return {.forward = std::move(forward),
          .inputs = inputs,
          .shown =
              "*in_channels *out_channels kernel_size stride padding=0 dilation=1 "
              "output_padding=0 groups=1 +bias=True padding_mode=zeros",
          .check = check_convolution,
          .build = build_convolution,
          .reset = reset_weight_and_bias};
}

}  // namespace

Recipes convolution_recipes() {
  return {
      {"ConvNd", convolution(convolve, "input")},
      {"ConvTransposeNd", convolution(convolve_transposed, "input output_size?")},
  };
}

}  // namespace torchc::nn
