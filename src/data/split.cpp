#include "data/split.h"

#include <ATen/ATen.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "runtime/error.h"

namespace torchc::data {

std::vector<at::Tensor> random_split(int64_t length, at::ArrayRef<double> lengths,
                                     const std::optional<at::Generator>& generator) {
  if (length < 0) fail(ErrorKind::Value, "length must be at least 0, not {}", length);
  const double total = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const bool fractions = std::abs(total - 1) <= 1e-9;
  const bool allowed = std::ranges::all_of(lengths, [&](double part) {
    return part >= 0 && part < 0x1p53 && (fractions || part == std::floor(part));
  });
  if (!allowed || lengths.empty() || (!fractions && total != static_cast<double>(length))) {
    fail(ErrorKind::Value,
         "lengths must be counts that add up to {}, or fractions that add up to 1, not [{}]",
         length, fmt::join(lengths, ", "));
  }
  const at::Tensor order = at::randperm(length, generator);
  std::vector<int64_t> counts;
  int64_t left = length;
  for (const double part : lengths) {
    left -= counts.emplace_back(fractions ? part * static_cast<double>(length) : part);
  }
  for (int64_t index = 0; index < left; ++index) ++counts[index % counts.size()];
  return at::split_with_sizes_copy(order, counts);
}

}  // namespace torchc::data
