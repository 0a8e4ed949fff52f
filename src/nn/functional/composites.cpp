#include "nn/functional/composites.h"

#include <ATen/ExpandUtils.h>

#include <numeric>

namespace torchc::functional {
namespace {

Value unique_results(const std::tuple<Tensor, Tensor, Tensor>& all, bool inverse, bool counts) {
  if (!inverse && !counts) return std::get<0>(all);
  Value::Items results = {std::get<0>(all)};
  if (inverse) results.emplace_back(std::get<1>(all));
  if (counts) results.emplace_back(std::get<2>(all));
  return Value::tuple(std::move(results));
}

Ints counting(int64_t first, int64_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

Tensor stft(const Tensor& input, int64_t n_fft, std::optional<int64_t> hop_length,
            std::optional<int64_t> win_length, const MaybeTensor& window, bool center,
            std::string_view pad_mode, bool normalized, std::optional<bool> onesided,
            std::optional<bool> return_complex, std::optional<bool> align_to_window) {
  return at::stft(input, n_fft, hop_length, win_length, window, center, pad_mode, normalized,
                  onesided, return_complex, align_to_window);
}

Value unique(const Tensor& input, bool sorted, bool return_inverse, bool return_counts,
             std::optional<int64_t> dim) {
  return unique_results(dim ? at::unique_dim(input, *dim, sorted, return_inverse, return_counts)
                            : at::_unique2(input, sorted, return_inverse, return_counts),
                        return_inverse, return_counts);
}

Value unique_consecutive(const Tensor& input, bool return_inverse, bool return_counts,
                         std::optional<int64_t> dim) {
  return unique_results(at::unique_consecutive(input, return_inverse, return_counts, dim),
                        return_inverse, return_counts);
}

Tensor norm(const Tensor& input, std::optional<double> p, MaybeInts dim, bool keepdim,
            std::optional<at::ScalarType> dtype) {
  if (input.layout() == at::kStrided) {
    return at::linalg_vector_norm(input, p.value_or(2), dim, keepdim, dtype);
  }
  const Tensor converted = dtype ? input.to(*dtype) : input;
  return at::norm(converted, p.value_or(2), dim.value_or(IntArrayRef()), keepdim);
}

Tensor norm(const Tensor& input, std::string_view p, MaybeInts dim, bool keepdim,
            std::optional<at::ScalarType> dtype) {
  choice("p", p, {"fro", "nuc"});
  if (p == "fro" && (!dim || dim->size() <= 2)) return norm(input, 2.0, dim, keepdim, dtype);
  const Ints all = counting(0, input.dim());
  return at::linalg_matrix_norm(input, p, dim.value_or(all), keepdim, dtype);
}

Tensor tensordot(const Tensor& a, const Tensor& b, int64_t dims) {
  if (dims < 0 || dims > std::min(a.dim(), b.dim())) {
    fail(ErrorKind::Value, "dims must be from 0 to {}, not {}", std::min(a.dim(), b.dim()), dims);
  }
  return at::tensordot(a, b, counting(-dims, dims), counting(0, dims));
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Value& dims) {
  if (dims.items().size() != 2) fail(ErrorKind::Value, "dims must be two lists of dimensions");
  return at::tensordot(a, b, dims.items()[0].to_ints(), dims.items()[1].to_ints());
}

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::string_view compute_mode) {
  const int64_t mode = choice("compute_mode", compute_mode,
                              {"use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist",
                               "donot_use_mm_for_euclid_dist"});
  return at::cdist(x1, x2, p, mode == 0 ? std::nullopt : std::optional(mode));
}

std::vector<int64_t> broadcast_shapes(c10::ArrayRef<Value> shapes) {
  std::vector<int64_t> result;
  for (const Value& shape : shapes) {
    const std::vector<int64_t> sizes = shape.to_ints();
    at::detail::check_size_nonnegative(sizes);
    result = at::infer_size(result, sizes);
  }
  return result;
}

std::vector<Tensor> unravel_index(const Tensor& indices, IntArrayRef shape) {
  if (!at::isIntegralType(indices.scalar_type(), false)) {
    fail(ErrorKind::Type, "indices must have an integer dtype");
  }
  std::vector<Tensor> coordinates(shape.size());
  Tensor rest = indices.to(at::kLong);
  for (size_t dim = shape.size(); dim-- > 0;) {
    if (shape[dim] < (indices.numel() == 0 ? 0 : 1)) {
      fail(ErrorKind::Value, "shape cannot have a size of {}", shape[dim]);
    }
    coordinates[dim] = rest.remainder(shape[dim]);
    rest = rest.div(shape[dim], "floor");
  }
  return coordinates;
}

Tensor grouped_mm(const Tensor& mat_a, const Tensor& mat_b, const MaybeTensor& offs,
                  const MaybeTensor& bias, std::optional<at::ScalarType> out_dtype) {
  return at::_grouped_mm(mat_a, mat_b, offs, bias, out_dtype);
}

}  // namespace torchc::functional
