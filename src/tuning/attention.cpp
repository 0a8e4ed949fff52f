#include "tuning/attention.h"

#include <ATen/ATen.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward_cpu_dispatch.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_cpu_dispatch.h>

#include <numeric>

#include "tuning/avx512/softmax.h"
#include "tuning/avx512/transpose.h"
#include "tuning/blocks.h"
#include "tuning/tuning.h"

namespace torchc::tuning {
namespace {

using at::Tensor;

// Tiles are padded to multiples of these, which keeps oneDNN's kernels few.
constexpr int64_t kKeyStep = kLanes;
constexpr int64_t kQueryStep = 8;
constexpr int64_t kTileQueries = 64;
constexpr int64_t kTileKeys = 256;
// With fewer queries or keys, copying them costs more than it gains.
constexpr int64_t kShortest = 16;
constexpr float kHidden = -std::numeric_limits<float>::infinity();

// One head's rows, in a tensor of batch, head, row and column.
Matrix head_of(const Tensor& tensor, int64_t head) {
  const int64_t heads = tensor.size(1);
  return {floats_of(tensor) + head / heads * tensor.stride(0) + head % heads * tensor.stride(1),
          tensor.stride(2)};
}

void copy_rows(Matrix from, Matrix to, int64_t rows, int64_t columns, float factor = 1) {
  for (int64_t row = 0; row < rows; ++row) {
    std::transform(from[row], from[row] + columns, to[row],
                   [factor](float x) { return x * factor; });
  }
}

struct Task {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;  // undefined, or expanded to the scores' shape
  bool is_causal;
  float scale;
  Tensor output;
  Tensor logsumexp;  // with one column
};

// What one thread needs to make tiles of scores.
class Scorer {
 public:
  explicit Scorer(const Task& task)
      : task_(task),
        depth_(task.query.size(3)),
        keys_(task.key.size(2)),
        queries_(kTileQueries, depth_),
        scores_(kTileQueries, kTileKeys + kLanes),
        key_columns_(at::divup(keys_, kTileKeys) * depth_, kTileKeys + kLanes) {}

 protected:
  // A tile of the transposed keys or values.
  [[nodiscard]] Matrix tile_of(const Scratch& columns, Range keys) const {
    return columns.from(keys.first / kTileKeys * depth_);
  }

  void load_columns(Matrix from, const Scratch& into) const {
    for_each_block(0, keys_, kTileKeys, [&](Range keys) {
      const Matrix to = tile_of(into, keys);
      avx512::transpose(from[keys.first], from.step, to.data, to.step, keys.count, depth_);
      for (int64_t row = 0; row < depth_; ++row) {
        std::fill(to[row] + keys.count, to[row] + round_up(keys.count, kKeyStep), 0);
      }
    });
  }

  // Rows of zeros pad them to a multiple of `step`.
  void load_rows(Matrix from, Matrix to, int64_t rows, int64_t step, float factor = 1) const {
    copy_rows(from, to, rows, depth_, factor);
    std::fill(to[rows], to[round_up(rows, step)], 0);
  }

  void load_queries(int64_t head, Range rows) const {
    load_rows(head_of(task_.query, head).from(rows.first), queries_, rows.count, kQueryStep,
              task_.scale);
  }

  [[nodiscard]] int64_t keys_seen_by(Range rows) const {
    return task_.is_causal ? std::min(keys_, rows.first + rows.count) : keys_;
  }

  // The rows that pad the tile are left as zeros.
  void score(int64_t head, Range rows, Range keys) const {
    const int64_t width = round_up(keys.count, kKeyStep);
    const int64_t height = round_up(rows.count, kQueryStep);
    multiply(queries_, tile_of(key_columns_, keys), scores_, height, width, depth_);
    const Matrix mask =
        task_.mask.defined() ? head_of(task_.mask, head).from(rows.first, keys.first) : Matrix{};
    const bool has_one_column = task_.mask.defined() && task_.mask.stride(3) == 0;
    for (int64_t row = 0; row < rows.count; ++row) {
      float* const scores = scores_[row];
      const int64_t seen =
          task_.is_causal ? std::clamp<int64_t>(rows.first + row + 1 - keys.first, 0, keys.count)
                          : keys.count;
      if (has_one_column) {
        const float addend = mask[row][-keys.first];
        std::transform(scores, scores + seen, scores, [addend](float x) { return x + addend; });
      } else if (mask.data != nullptr) {
        std::transform(scores, scores + seen, mask[row], scores, std::plus());
      }
      std::fill(scores + seen, scores + width, kHidden);
    }
    std::fill(scores_[rows.count], scores_[height], 0);
  }

  const Task& task_;
  int64_t depth_;
  int64_t keys_;
  Scratch queries_;
  Scratch scores_;
  Scratch key_columns_;
};

class Forward : Scorer {
 public:
  using Scorer::Scorer;

  void run(int64_t head, Range rows) {
    if (std::exchange(head_, head) != head) {
      load_columns(head_of(task_.key, head), key_columns_);
      load_rows(head_of(task_.value, head), values_, keys_, kKeyStep);
    }
    load_queries(head, rows);
    most_.fill(kHidden);
    sums_.fill(0);
    for_each_block(0, keys_seen_by(rows), kTileKeys, [&](Range keys) { add(head, rows, keys); });
    const Matrix output = head_of(task_.output, head).from(rows.first);
    const Matrix logsumexp = head_of(task_.logsumexp, head).from(rows.first);
    for (int64_t row = 0; row < rows.count; ++row) {
      // As in LibTorch, a query that sees no key gives zeros.
      const float sum = sums_[row] == 0 ? 1 : sums_[row];
      copy_rows(results_.from(row), output.from(row), 1, depth_, 1 / sum);
      *logsumexp[row] = shift_for(most_[row]) + std::log(sum);
    }
  }

 private:
  static float shift_for(float most) { return most == kHidden ? 0 : most; }

  void add(int64_t head, Range rows, Range keys) {
    score(head, rows, keys);
    const int64_t width = round_up(keys.count, kKeyStep);
    for (int64_t row = 0; row < rows.count; ++row) {
      const float most = std::max(most_[row], avx512::largest(scores_[row], width));
      if (keys.first > 0) {
        const float fading = std::exp(most_[row] - shift_for(most));
        copy_rows(results_.from(row), results_.from(row), 1, depth_, fading);
        sums_[row] *= fading;
      }
      sums_[row] += avx512::exponentiate(scores_[row], width, shift_for(most));
      most_[row] = most;
    }
    multiply(scores_, values_.from(keys.first), results_, round_up(rows.count, kQueryStep), depth_,
             width, keys.first > 0);
  }

  int64_t head_ = -1;
  Scratch values_{round_up(keys_, kKeyStep), depth_};
  Scratch results_{kTileQueries, depth_};
  std::array<float, kTileQueries> most_{};
  std::array<float, kTileQueries> sums_{};
};

struct Gradients {
  Tensor output;
  Tensor query;
  Tensor key;
  Tensor value;
};

// The keys' and values' gradients are summed as columns, so no tile of scores is transposed.
class Backward : Scorer {
 public:
  Backward(const Task& task, const Gradients& gradients) : Scorer(task), gradients_(gradients) {}

  void run(int64_t head) {
    load_columns(head_of(task_.key, head), key_columns_);
    load_columns(head_of(task_.value, head), value_columns_);
    load_rows(head_of(task_.key, head), key_rows_, keys_, kKeyStep);
    for (const Scratch* sums : {&for_keys_, &for_values_})
      std::fill_n(sums->data, column_rows_ * sums->step, 0);
    for_each_block(0, task_.query.size(2), kTileQueries,
                   [&](Range rows) { add_queries(head, rows); });
    for (const auto& [sums, gradient] :
         {std::pair{&for_keys_, &gradients_.key}, {&for_values_, &gradients_.value}}) {
      const Matrix to = head_of(*gradient, head);
      for_each_block(0, keys_, kTileKeys, [&, &all = *sums](Range keys) {
        avx512::transpose(tile_of(all, keys).data, all.step, to[keys.first], to.step, depth_,
                          keys.count);
      });
    }
  }

 private:
  void add_queries(int64_t head, Range rows) {
    const int64_t height = round_up(rows.count, kQueryStep);
    load_queries(head, rows);
    load_rows(head_of(gradients_.output, head).from(rows.first), flowing_, rows.count, kQueryStep);
    avx512::transpose(queries_.data, depth_, query_columns_.data, kTileQueries, height, depth_);
    avx512::transpose(flowing_.data, depth_, flowing_columns_.data, kTileQueries, height, depth_);
    const Matrix output = head_of(task_.output, head).from(rows.first);
    const Matrix logsumexp = head_of(task_.logsumexp, head).from(rows.first);
    std::array<float, kTileQueries> shifts{};
    for (int64_t row = 0; row < rows.count; ++row) {
      shifts[row] = std::transform_reduce(output[row], output[row] + depth_, flowing_[row], 0.0F);
    }
    for_each_block(0, keys_seen_by(rows), kTileKeys, [&](Range keys) {
      const int64_t width = round_up(keys.count, kKeyStep);
      score(head, rows, keys);
      multiply(flowing_, tile_of(value_columns_, keys), for_scores_, height, width, depth_);
      for (int64_t row = 0; row < rows.count; ++row) {
        avx512::exponentiate(scores_[row], width, *logsumexp[row]);
        avx512::softmax_gradient(for_scores_[row], scores_[row], width, shifts[row]);
      }
      multiply(flowing_columns_, scores_, tile_of(for_values_, keys), depth_, width, height, true);
      multiply(query_columns_, for_scores_, tile_of(for_keys_, keys), depth_, width, height, true);
      multiply(for_scores_, key_rows_.from(keys.first), for_queries_, height, depth_, width,
               keys.first > 0);
    });
    copy_rows(for_queries_, head_of(gradients_.query, head).from(rows.first), rows.count, depth_,
              task_.scale);
  }

  const Gradients& gradients_;
  int64_t column_rows_ = at::divup(keys_, kTileKeys) * depth_;
  Scratch value_columns_{column_rows_, scores_.step};
  Scratch for_keys_{column_rows_, scores_.step};
  Scratch for_values_{column_rows_, scores_.step};
  Scratch key_rows_{round_up(keys_, kKeyStep), depth_};
  Scratch flowing_{kTileQueries, depth_};
  Scratch for_queries_{kTileQueries, depth_};
  Scratch query_columns_{depth_, kTileQueries};
  Scratch flowing_columns_{depth_, kTileQueries};
  Scratch for_scores_{kTileQueries, scores_.step};
};

bool is_floats(const Tensor& tensor) { return is_strided_on_cpu(tensor) && tensor.numel() > 0; }

bool has_float_rows(const Tensor& tensor) {
  return is_floats(tensor) && tensor.dim() == 4 && tensor.stride(3) == 1;
}

std::optional<Task> find_task(const Tensor& query, const Tensor& key, const Tensor& value,
                              double dropout, bool is_causal, const std::optional<Tensor>& mask,
                              std::optional<double> scale) {
  if (!enabled() || !has_float_rows(query) || !has_float_rows(key) || !has_float_rows(value) ||
      key.sizes() != value.sizes() || key.sizes().slice(0, 2) != query.sizes().slice(0, 2) ||
      key.size(3) != query.size(3) || std::min(query.size(2), key.size(2)) < kShortest ||
      dropout != 0 || !at::globalContext().userEnabledMkldnn()) {
    return std::nullopt;
  }
  Task task{query, key,       value,
            {},    is_causal, static_cast<float>(scale.value_or(1 / std::sqrt(query.size(3))))};
  if (!mask || !mask->defined()) return task;
  const std::array shape = {query.size(0), query.size(1), query.size(2), key.size(2)};
  if (!is_floats(*mask) || (mask->dim() != 2 && mask->dim() != 4) ||
      !at::is_expandable_to(mask->sizes(), shape)) {
    return std::nullopt;
  }
  task.mask = mask->expand(shape);
  return task.mask.stride(3) <= 1 ? std::optional(task) : std::nullopt;
}

// With the rows outside the heads in memory, as LibTorch's results have them.
Tensor empty_heads(at::IntArrayRef sizes) {
  at::DimVector swapped(sizes);
  std::swap(swapped[1], swapped[2]);
  return at::empty(swapped, at::kFloat).transpose(1, 2);
}

std::tuple<Tensor, Tensor> attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     double dropout, bool is_causal,
                                     const std::optional<Tensor>& mask,
                                     std::optional<double> scale) {
  std::optional<Task> task = find_task(query, key, value, dropout, is_causal, mask, scale);
  if (task) task->output = at::empty_like(query);
  if (!task || !has_float_rows(task->output)) {
    return at::cpu::_scaled_dot_product_flash_attention_for_cpu(query, key, value, dropout,
                                                                is_causal, mask, scale);
  }
  Tensor logsumexp = empty_heads(query.sizes().slice(0, 3));
  task->logsumexp = logsumexp.unsqueeze(3);
  const int64_t queries = query.size(2);
  const int64_t tiles = at::divup(queries, kTileQueries);
  share_among_threads(query.size(0) * query.size(1) * tiles, 1, [&](int64_t begin, int64_t end) {
    Forward worker(*task);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t first = tile % tiles * kTileQueries;
      worker.run(tile / tiles, {first, std::min(kTileQueries, queries - first)});
    }
  });
  return {task->output, logsumexp};
}

std::tuple<Tensor, Tensor, Tensor> attention_backward(const Tensor& gradient, const Tensor& query,
                                                      const Tensor& key, const Tensor& value,
                                                      const Tensor& output, const Tensor& logsumexp,
                                                      double dropout, bool is_causal,
                                                      const std::optional<Tensor>& mask,
                                                      std::optional<double> scale) {
  std::optional<Task> task = find_task(query, key, value, dropout, is_causal, mask, scale);
  if (!task || !is_floats(gradient) || gradient.sizes() != query.sizes() ||
      !has_float_rows(output) || output.sizes() != query.sizes() || !is_floats(logsumexp) ||
      logsumexp.sizes() != query.sizes().slice(0, 3)) {
    return at::cpu::_scaled_dot_product_flash_attention_for_cpu_backward(
        gradient, query, key, value, output, logsumexp, dropout, is_causal, mask, scale);
  }
  task->output = output;
  task->logsumexp = logsumexp.unsqueeze(3);
  const Gradients gradients{has_float_rows(gradient) ? gradient : gradient.contiguous(),
                            empty_heads(query.sizes()), empty_heads(key.sizes()),
                            empty_heads(value.sizes())};
  share_among_threads(query.size(0) * query.size(1), 1, [&](int64_t begin, int64_t end) {
    Backward worker(*task, gradients);
    for (int64_t head = begin; head < end; ++head) worker.run(head);
  });
  return {gradients.query, gradients.key, gradients.value};
}

}  // namespace

void replace_attention(torch::Library& cpu_kernels) {
  cpu_kernels.impl("_scaled_dot_product_flash_attention_for_cpu", TORCH_FN(attention));
  cpu_kernels.impl("_scaled_dot_product_flash_attention_for_cpu_backward",
                   TORCH_FN(attention_backward));
}

}  // namespace torchc::tuning
