#include "tuning/attention.h"

#include <ATen/ATen.h>

#include <atomic>

#include "tuning/blocks.h"

namespace torchc::tuning {
namespace {

constexpr int64_t kTileQueries = 48;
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

struct Task {
  Task(const Tensor& query, const Tensor& key, const Tensor& value, bool is_causal,
       const MaybeTensor& given_mask, std::optional<double> given_scale)
      : query(query),
        key(key),
        value(value),
        is_causal(is_causal),
        scale(static_cast<float>(given_scale.value_or(1 / std::sqrt(query.size(3))))) {
    if (given_mask && given_mask->defined()) mask = given_mask->expand(scores_shape(query, key));
  }

  static std::array<int64_t, 4> scores_shape(const Tensor& query, const Tensor& key) {
    return {query.size(0), query.size(1), query.size(2), key.size(2)};
  }

  Tensor query;
  Tensor key;
  Tensor value;
  bool is_causal;
  float scale;
  Tensor mask;  // undefined, or expanded to the scores' shape
  Tensor output;
  Tensor logsumexp;  // with one column
};

// What one thread needs to make tiles of scores. Both directions make them alike, bit for bit.
class Scorer {
 public:
  explicit Scorer(const Task& task)
      : task_(task),
        depth_(task.query.size(3)),
        keys_(task.key.size(2)),
        column_rows_(at::divup(keys_, kTileKeys) * depth_),
        scores_(kTileQueries, round_up(std::min(keys_, kTileKeys), 2 * kLanes) + kLanes),
        key_columns_(column_rows_, scores_.step) {}

 protected:
  // A tile of the transposed keys or values.
  [[nodiscard]] Matrix tile_of(const Scratch& columns, Range keys) const {
    return columns.from(keys.first / kTileKeys * depth_);
  }

  void load_columns(Matrix from, const Scratch& into) const {
    for_each_block(0, keys_, kTileKeys, [&](Range keys) {
      simd_.transpose(from.from(keys.first), tile_of(into, keys), keys.count, depth_);
    });
  }

  [[nodiscard]] int64_t keys_seen_by(Range rows) const {
    return task_.is_causal ? std::min(keys_, rows.end()) : keys_;
  }

  // We never read the keys and values that no query sees, but LibTorch may.
  [[nodiscard]] bool are_unseen_keys_finite(int64_t head) const {
    for (int64_t row = keys_seen_by({0, task_.query.size(2)}); row < keys_; ++row) {
      for (const Tensor* tensor : {&task_.key, &task_.value}) {
        if (!simd_.is_finite(head_of(*tensor, head)[row], depth_)) return false;
      }
    }
    return true;
  }

  // Makes a tile of scores, and then each row's weights: exp(score - shift_for(row, its largest)).
  // `took` gets each row's sum.
  template <class Shift, class Took>
  void weigh(int64_t head, Range rows, Range keys, const Shift& shift_for, const Took& took) const {
    simd_.multiply({head_of(task_.query, head).from(rows.first), tile_of(key_columns_, keys),
                    scores_, rows.count, keys.count, depth_});
    const bool has_mask = task_.mask.defined();
    const bool has_one_column = has_mask && task_.mask.stride(3) == 0;
    const Matrix mask = has_mask ? head_of(task_.mask, head).from(rows.first) : Matrix{};
    const auto seen_by = [&](int64_t row) {
      return std::max<int64_t>(
          std::min(keys_seen_by({rows.first + row, 1}), keys.end()) - keys.first, 0);
    };
    std::array<float, kTileQueries> largest;
    for (int64_t row = 0; row < rows.count; ++row) {
      const float* const addends = has_mask && !has_one_column ? mask[row] + keys.first : nullptr;
      largest[row] = simd_.scale_scores(scores_[row], seen_by(row), task_.scale, addends,
                                        has_one_column ? *mask[row] : 0);
    }
    for (int64_t row = 0; row < rows.count; ++row) {
      took(row, simd_.exponentiate(scores_[row], seen_by(row), shift_for(row, largest[row])));
      std::fill(scores_[row] + seen_by(row), scores_[row] + keys.count, 0);
    }
  }

  const simd::Routines& simd_ = routines();
  const Task& task_;
  int64_t depth_;
  int64_t keys_;
  int64_t column_rows_;
  Scratch scores_;
  Scratch key_columns_;
};

class Forward : Scorer {
 public:
  using Scorer::Scorer;

  // Gives whether the results are finite.
  bool run(int64_t head, Range rows) {
    if (std::exchange(head_, head) != head) {
      if (!are_unseen_keys_finite(head)) return false;
      load_columns(head_of(task_.key, head), key_columns_);
      simd_.copy(head_of(task_.value, head), values_, keys_, depth_);
    }
    most_.fill(kHidden);
    sums_.fill(0);
    for_each_block(0, keys_seen_by(rows), kTileKeys, [&](Range keys) { add(head, rows, keys); });
    const Matrix output = head_of(task_.output, head).from(rows.first);
    const Matrix logsumexp = head_of(task_.logsumexp, head).from(rows.first);
    for (int64_t row = 0; row < rows.count; ++row) {
      // As in LibTorch, a query that sees no key gives zeros.
      const float sum = sums_[row] == 0 ? 1 : sums_[row];
      simd_.rescale(results_[row], output[row], depth_, 1 / sum, 0);
      *logsumexp[row] = shift_for(most_[row]) + std::log(sum);
    }
    return simd_.is_finite(results_.data, rows.count * depth_);
  }

 private:
  static float shift_for(float most) { return most == kHidden ? 0 : most; }

  void add(int64_t head, Range rows, Range keys) {
    const auto raise_most = [&](int64_t row, float largest) {
      if (largest > most_[row] && keys.first > 0) {
        const float fading = std::exp(most_[row] - largest);
        simd_.rescale(results_[row], results_[row], depth_, fading, 0);
        sums_[row] *= fading;
      }
      most_[row] = std::max(most_[row], largest);
      return shift_for(most_[row]);
    };
    weigh(head, rows, keys, raise_most, [&](int64_t row, float sum) { sums_[row] += sum; });
    simd_.multiply({scores_, values_.from(keys.first), results_, rows.count, depth_, keys.count,
                    keys.first > 0});
  }

  int64_t head_ = -1;
  Scratch values_{keys_, depth_};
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

  // Gives whether the results are finite.
  bool run(int64_t head) {
    load_columns(head_of(task_.key, head), key_columns_);
    load_columns(head_of(task_.value, head), value_columns_);
    simd_.copy(head_of(task_.key, head), key_rows_, keys_, depth_);
    const int64_t count = column_rows_ * scores_.step;
    std::fill_n(for_keys_.data, count, 0);
    std::fill_n(for_values_.data, count, 0);
    bool is_finite = are_unseen_keys_finite(head);
    for_each_block(0, task_.query.size(2), kTileQueries,
                   [&](Range rows) { is_finite = is_finite && add_queries(head, rows); });
    simd_.rescale(for_keys_.data, for_keys_.data, count, task_.scale, 0);
    store_columns(for_keys_, head_of(gradients_.key, head));
    store_columns(for_values_, head_of(gradients_.value, head));
    return is_finite && simd_.is_finite(for_keys_.data, count) &&
           simd_.is_finite(for_values_.data, count);
  }

 private:
  void store_columns(const Scratch& columns, Matrix to) const {
    for_each_block(0, keys_, kTileKeys, [&](Range keys) {
      simd_.transpose(tile_of(columns, keys), to.from(keys.first), depth_, keys.count);
    });
  }

  bool add_queries(int64_t head, Range rows) {
    const auto rows_of = [&](const Tensor& all) { return head_of(all, head).from(rows.first); };
    const Matrix flowing = rows_of(gradients_.output);
    const Matrix output = rows_of(task_.output);
    const Matrix logsumexp = rows_of(task_.logsumexp);
    simd_.transpose(rows_of(task_.query), query_columns_, rows.count, depth_);
    simd_.transpose(flowing, flowing_columns_, rows.count, depth_);
    std::array<float, kTileQueries> shifts{};
    for (int64_t row = 0; row < rows.count; ++row) {
      simd_.multiply_transposed(
          {output.from(row), flowing.from(row), {&shifts[row], 1}, 1, 1, depth_});
    }
    for_each_block(0, keys_seen_by(rows), kTileKeys, [&](Range keys) {
      simd_.multiply(
          {flowing, tile_of(value_columns_, keys), for_scores_, rows.count, keys.count, depth_});
      weigh(
          head, rows, keys, [&](int64_t row, float /*largest*/) { return *logsumexp[row]; },
          [](int64_t /*row*/, float /*sum*/) {});
      for (int64_t row = 0; row < rows.count; ++row) {
        simd_.softmax_gradient(for_scores_[row], scores_[row], keys.count, shifts[row]);
      }
      simd_.multiply({flowing_columns_, scores_, tile_of(for_values_, keys), depth_, keys.count,
                      rows.count, true});
      simd_.multiply({query_columns_, for_scores_, tile_of(for_keys_, keys), depth_, keys.count,
                      rows.count, true});
      simd_.multiply({for_scores_, key_rows_.from(keys.first), for_queries_, rows.count, depth_,
                      keys.count, keys.first > 0});
    });
    const Matrix to = rows_of(gradients_.query);
    for (int64_t row = 0; row < rows.count; ++row) {
      simd_.rescale(for_queries_[row], to[row], depth_, task_.scale, 0);
    }
    return simd_.is_finite(for_queries_.data, rows.count * depth_);
  }

  const Gradients& gradients_;
  Scratch value_columns_{column_rows_, scores_.step};
  Scratch for_keys_{column_rows_, scores_.step};
  Scratch for_values_{column_rows_, scores_.step};
  Scratch key_rows_{keys_, depth_};
  Scratch for_queries_{kTileQueries, depth_};
  Scratch query_columns_{depth_, kTileQueries};
  Scratch flowing_columns_{depth_, kTileQueries};
  Scratch for_scores_{kTileQueries, scores_.step};
};

bool is_floats(const Tensor& tensor) { return is_strided_on_cpu(tensor) && tensor.numel() > 0; }

bool has_float_rows(const Tensor& tensor) {
  return is_floats(tensor) && tensor.dim() == 4 && tensor.stride(3) == 1;
}

bool suits(const Tensor& query, const Tensor& key, const Tensor& value, double dropout,
           bool is_causal, const MaybeTensor& mask, std::optional<double> scale) {
  if (!has_float_rows(query) || !has_float_rows(key) || !has_float_rows(value) ||
      key.sizes() != value.sizes() || key.sizes().slice(0, 2) != query.sizes().slice(0, 2) ||
      key.size(3) != query.size(3) || std::min(query.size(2), key.size(2)) < kShortest ||
      dropout != 0 || (scale && !(static_cast<float>(*scale) > 0))) {
    return false;
  }
  return !mask || !mask->defined() ||
         (!is_causal && is_floats(*mask) && (mask->dim() == 2 || mask->dim() == 4) &&
          at::is_expandable_to(mask->sizes(), Task::scores_shape(query, key)) &&
          (mask->size(-1) == 1 || mask->stride(-1) <= 1));
}

// With the rows outside the heads in memory, as LibTorch's results have them.
Tensor empty_heads(at::IntArrayRef sizes) {
  at::DimVector swapped(sizes);
  std::swap(swapped[1], swapped[2]);
  return at::empty(swapped, at::kFloat).transpose(1, 2);
}

// Where infinity or NaN spreads to depends on the tiles, so LibTorch does such calls again.
std::optional<TwoTensors> attend(const Tensor& query, const Tensor& key, const Tensor& value,
                                 double /*dropout*/, bool is_causal, const MaybeTensor& mask,
                                 std::optional<double> scale) {
  Task task(query, key, value, is_causal, mask, scale);
  task.output = at::empty_like(query);
  if (!has_float_rows(task.output)) return std::nullopt;
  Tensor logsumexp = empty_heads(query.sizes().slice(0, 3));
  task.logsumexp = logsumexp.unsqueeze(3);
  const int64_t queries = query.size(2);
  const int64_t tiles = at::divup(queries, kTileQueries);
  std::atomic<bool> is_finite = true;
  share_among_threads(query.size(0) * query.size(1) * tiles, 1, [&](int64_t begin, int64_t end) {
    Forward worker(task);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t first = tile % tiles * kTileQueries;
      const Range rows{first, std::min(kTileQueries, queries - first)};
      if (!worker.run(tile / tiles, rows)) is_finite = false;
    }
  });
  if (!is_finite) return std::nullopt;
  return TwoTensors(task.output, logsumexp);
}

bool suits_backward(const Tensor& gradient, const Tensor& query, const Tensor& key,
                    const Tensor& value, const Tensor& output, const Tensor& logsumexp,
                    double dropout, bool is_causal, const MaybeTensor& mask,
                    std::optional<double> scale) {
  return suits(query, key, value, dropout, is_causal, mask, scale) && is_floats(gradient) &&
         gradient.sizes() == query.sizes() && has_float_rows(output) &&
         output.sizes() == query.sizes() && is_floats(logsumexp) &&
         logsumexp.sizes() == query.sizes().slice(0, 3);
}

std::optional<ThreeTensors> attend_backward(const Tensor& gradient, const Tensor& query,
                                            const Tensor& key, const Tensor& value,
                                            const Tensor& output, const Tensor& logsumexp,
                                            double /*dropout*/, bool is_causal,
                                            const MaybeTensor& mask, std::optional<double> scale) {
  Task task(query, key, value, is_causal, mask, scale);
  task.output = output;
  task.logsumexp = logsumexp.unsqueeze(3);
  const Gradients gradients{has_float_rows(gradient) ? gradient : gradient.contiguous(),
                            empty_heads(query.sizes()), empty_heads(key.sizes()),
                            empty_heads(value.sizes())};
  std::atomic<bool> is_finite = true;
  share_among_threads(query.size(0) * query.size(1), 1, [&](int64_t begin, int64_t end) {
    Backward worker(task, gradients);
    for (int64_t head = begin; head < end; ++head) {
      if (!worker.run(head)) is_finite = false;
    }
  });
  if (!is_finite) return std::nullopt;
  return ThreeTensors(gradients.query, gradients.key, gradients.value);
}

}  // namespace

constinit decltype(kAttention) kAttention{"attention", suits, attend};
constinit decltype(kAttentionBackward) kAttentionBackward{"attention_backward", suits_backward,
                                                          attend_backward};

}  // namespace torchc::tuning
