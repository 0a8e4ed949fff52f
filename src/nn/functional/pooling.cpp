#include "nn/functional/pooling.h"

#include "tuning/tuning.h"

namespace torchc::functional {
namespace {

Value chosen(const TensorPair& pooled, bool return_indices) {
  const auto& [output, indices] = pooled;
  return return_indices ? Value::tuple({output, indices}) : Value(output);
}

// The CPU's kernel is only vectorized with the channels last, which outweighs two rearrangements.
// A gradient would come back in that order, so this is for inference.
bool pools_faster_with_channels_last(const Tensor& input) {
  constexpr int64_t kMinimumChannels = 8;
  constexpr int64_t kMinimumElements = 4096;
  return tuning::enabled() && input.is_cpu() && input.layout() == at::kStrided &&
         input.scalar_type() == at::kFloat && input.dim() == 4 &&
         input.size(1) >= kMinimumChannels && input.numel() >= kMinimumElements &&
         input.suggest_memory_format() == at::MemoryFormat::Contiguous &&
         !(input.requires_grad() && at::GradMode::is_enabled());
}

Ints resolve(const OutputSize& output_size, const Tensor& input, size_t dims) {
  const auto rank = static_cast<int64_t>(dims);
  require_rank("input", input, rank + 1, INT64_MAX);
  Ints sizes;
  for (const auto& size : per_dim<std::optional<int64_t>>("output_size", output_size.sizes, dims)) {
    sizes.push_back(size.value_or(input.size(static_cast<int64_t>(sizes.size()) - rank)));
  }
  return sizes;
}

Ints unpooled_size(const Tensor& input, const Ints& kernel, const Ints& stride, const Ints& padding,
                   MaybeInts wanted) {
  const size_t dims = kernel.size();
  if (wanted && wanted->size() == dims + 2) wanted = wanted->slice(2);
  if (wanted && wanted->size() != dims) {
    fail(ErrorKind::Value, "output_size must have {} or {} items, not {}", dims, dims + 2,
         wanted->size());
  }
  Ints sizes;
  for (size_t dim = 0; dim < dims; ++dim) {
    const int64_t pooled = input.sizes()[input.dim() - dims + dim];
    const int64_t natural = (pooled - 1) * stride[dim] + kernel[dim] - 2 * padding[dim];
    sizes.push_back(wanted ? (*wanted)[dim] : natural);
    if (sizes[dim] < 0 || (wanted && std::abs(sizes[dim] - natural) >= stride[dim])) {
      fail(ErrorKind::Value, "output_size[{}] must be positive and within {} of {}, not {}", dim,
           stride[dim] - 1, natural, sizes[dim]);
    }
  }
  return sizes;
}

}  // namespace

TensorPair max_pool_with_indices(size_t dims, const Tensor& input, IntArrayRef kernel_size,
                                 MaybeInts stride, IntArrayRef padding, IntArrayRef dilation,
                                 bool ceil_mode) {
  constexpr std::array kPools = {at::max_pool1d_with_indices, at::max_pool2d_with_indices,
                                 at::max_pool3d_with_indices};
  return kPools[dims - 1](input, kernel_size, stride.value_or(kernel_size), padding, dilation,
                          ceil_mode);
}

Value max_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size, MaybeInts stride,
               IntArrayRef padding, IntArrayRef dilation, bool ceil_mode, bool return_indices) {
  if (return_indices) {
    return chosen(
        max_pool_with_indices(dims, input, kernel_size, stride, padding, dilation, ceil_mode),
        true);
  }
  if (dims == 2 && pools_faster_with_channels_last(input)) {
    return at::max_pool2d(input.contiguous(at::MemoryFormat::ChannelsLast), kernel_size,
                          stride.value_or(kernel_size), padding, dilation, ceil_mode)
        .to(at::MemoryFormat::Contiguous);
  }
  constexpr std::array kPools = {at::max_pool1d, at::max_pool2d, at::max_pool3d};
  return kPools[dims - 1](input, kernel_size, stride.value_or(kernel_size), padding, dilation,
                          ceil_mode);
}

Tensor max_unpool(size_t dims, const Tensor& input, const Tensor& indices, IntArrayRef kernel_size,
                  MaybeInts stride, IntArrayRef padding, MaybeInts output_size) {
  const auto rank = static_cast<int64_t>(dims);
  require_rank("input", input, rank + 1, rank + 2);
  const Ints steps = per_dim("stride", stride.value_or(kernel_size), dims);
  const Ints margins = per_dim("padding", padding, dims);
  const Ints sizes =
      unpooled_size(input, per_dim("kernel_size", kernel_size, dims), steps, margins, output_size);
  if (dims == 3) return at::max_unpool3d(input, indices, sizes, steps, margins);
  if (dims == 2) return at::max_unpool2d(input, indices, sizes);
  return at::max_unpool2d(input.unsqueeze(-1), indices.unsqueeze(-1), {sizes[0], 1}).squeeze(-1);
}

Tensor avg_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size, MaybeInts stride,
                IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                std::optional<int64_t> divisor_override) {
  const IntArrayRef steps = stride.value_or(kernel_size);
  if (dims == 1) {
    return at::avg_pool1d(input, kernel_size, steps, padding, ceil_mode, count_include_pad);
  }
  return (dims == 2 ? at::avg_pool2d : at::avg_pool3d)(
      input, kernel_size, steps, padding, ceil_mode, count_include_pad, divisor_override);
}

Tensor lp_pool(size_t dims, const Tensor& input, double norm_type, IntArrayRef kernel_size,
               MaybeInts stride, bool ceil_mode) {
  if (norm_type == 0) fail(ErrorKind::Value, "norm_type must not be 0");
  const Ints kernel = per_dim("kernel_size", kernel_size, dims);
  if (std::isinf(norm_type)) {
    const int sign = norm_type > 0 ? 1 : -1;
    return max_pool(dims, input.abs() * sign, kernel, stride, 0, 1, ceil_mode, false).to_tensor() *
           sign;
  }
  const Tensor mean = avg_pool(dims, input.pow(norm_type), kernel, stride, 0, ceil_mode, true, {});
  // The same values as `mean`, but with a gradient of 0, not NaN, where it is 0.
  return (mean.sign() * mean.abs().relu()).mul(c10::multiply_integers(kernel)).pow(1 / norm_type);
}

TensorPair fractional_max_pool_with_indices(size_t dims, const Tensor& input,
                                            IntArrayRef kernel_size, MaybeInts output_size,
                                            MaybeFloats output_ratio,
                                            const MaybeTensor& random_samples) {
  if (!output_size && !output_ratio) fail(ErrorKind::Value, "give output_size or output_ratio");
  const auto rank = static_cast<int64_t>(dims);
  require_rank("input", input, rank + 1, rank + 2);
  const Ints sizes = output_size
                         ? per_dim("output_size", *output_size, dims)
                         : scaled_sizes(input, per_dim("output_ratio", *output_ratio, dims));
  const int64_t batch = input.dim() == rank + 2 ? input.size(0) : 1;
  const Tensor samples = random_samples
                             ? *random_samples
                             : at::rand({batch, input.size(-rank - 1), rank}, input.options());
  return (dims == 2 ? at::fractional_max_pool2d : at::fractional_max_pool3d)(
      input, per_dim("kernel_size", kernel_size, dims), sizes, samples);
}

Value fractional_max_pool(size_t dims, const Tensor& input, IntArrayRef kernel_size,
                          MaybeInts output_size, MaybeFloats output_ratio, bool return_indices,
                          const MaybeTensor& random_samples) {
  return chosen(fractional_max_pool_with_indices(dims, input, kernel_size, output_size,
                                                 output_ratio, random_samples),
                return_indices);
}

OutputSize::OutputSize(const Value& given) {
  for (const Value& size : given.is_sequence() ? given.items() : Value::Items{given}) {
    sizes.push_back(size.is_none() ? std::nullopt : std::optional(size.to_int()));
  }
}

Tensor adaptive_avg_pool(size_t dims, const Tensor& input, const OutputSize& output_size) {
  constexpr std::array kPools = {at::adaptive_avg_pool1d, at::adaptive_avg_pool2d,
                                 at::adaptive_avg_pool3d};
  return kPools[dims - 1](input, resolve(output_size, input, dims));
}

TensorPair adaptive_max_pool_with_indices(size_t dims, const Tensor& input,
                                          const OutputSize& output_size) {
  constexpr std::array kPools = {at::adaptive_max_pool1d, at::adaptive_max_pool2d,
                                 at::adaptive_max_pool3d};
  return kPools[dims - 1](input, resolve(output_size, input, dims));
}

Value adaptive_max_pool(size_t dims, const Tensor& input, const OutputSize& output_size,
                        bool return_indices) {
  return chosen(adaptive_max_pool_with_indices(dims, input, output_size), return_indices);
}

}  // namespace torchc::functional
