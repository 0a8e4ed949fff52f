#include "data/sampler.h"

#include <ATen/ATen.h>

#include "constructors/data.h"
#include "runtime/random.h"

namespace torchc::data {
namespace {

constexpr int64_t kMostCount = int64_t{1} << 53;

int64_t in_range(std::string_view name, int64_t number, int64_t least, int64_t most = kMostCount) {
  if (number < least) fail(ErrorKind::Value, "{} must be at least {}, not {}", name, least, number);
  if (number > most) fail(ErrorKind::Value, "{} must be at most {}, not {}", name, most, number);
  return number;
}

at::Generator seeded(uint64_t seed) {
  at::Generator generator = random::make(at::kCPU);
  generator.set_current_seed(seed);
  return generator;
}

}  // namespace

at::Tensor checked_indices(const at::Tensor& indices, int64_t size, std::string_view name) {
  if (indices.dim() != 1 || !at::isIntegralType(indices.scalar_type(), /*includeBool=*/false)) {
    fail(ErrorKind::Type, "{} must be a tensor of integers with one dimension", name);
  }
  at::Tensor copy = at::empty(indices.sizes(), at::kLong).copy_(indices);
  for (const int64_t index : at::IntArrayRef(copy.const_data_ptr<int64_t>(), copy.numel())) {
    if (index < 0 || index >= size) {
      fail(ErrorKind::Index, "{} holds {}, but there are {} samples", name, index, size);
    }
  }
  return copy;
}

std::shared_ptr<Sampler> make_sampler(const Arguments& arguments) {
  return std::make_shared<Sampler>(arguments, in_range("length", arguments["length"].to_int(), 0));
}

Sampler::Sampler(const Arguments& arguments, int64_t size, std::string_view type_name)
    : Object(type_name),
      size_(size),
      batch_size_(in_range("batch_size", arguments["batch_size"].to_int(), 1)),
      shuffle_(arguments["shuffle"].to_bool()),
      drop_last_(arguments["drop_last"].to_bool()) {
  if (!arguments["generator"].is_none()) {
    generator_ = arguments["generator"].to_object<Boxed<at::Generator>>()->held;
    if (!generator_->device().is_cpu()) fail(ErrorKind::Value, "generator must be on the CPU");
  }
  if (!arguments["num_replicas"].is_none()) {
    const int64_t count = in_range("num_replicas", arguments["num_replicas"].to_int(), 1);
    shard_ = {count, in_range("rank", arguments["rank"].to_int(), 0, count - 1),
              static_cast<uint64_t>(arguments["seed"].to_int()), arguments["pad_shards"].to_bool()};
  } else if (arguments["rank"] != 0 || arguments["seed"] != 0) {
    fail(ErrorKind::Value, "rank and seed need num_replicas; to seed a shuffle, pass a generator");
  }
}

int64_t Sampler::samples() const {
  return shard_ ? (size_ + (shard_->padded ? shard_->count - 1 : 0)) / shard_->count : size_;
}

int64_t Sampler::length() const {
  return (samples() + (drop_last_ ? 0 : batch_size_ - 1)) / batch_size_;
}

int64_t Sampler::draw_seed() const {
  return at::empty({}, at::kLong).random_(generator_).item<int64_t>();
}

at::Tensor Sampler::draw_order() const {
  if (!shard_) {
    if (!shuffle_) return at::arange(size_);
    return at::randperm(size_, generator_ ? *generator_ : seeded(draw_seed()));
  }
  at::Tensor places = at::arange(samples()).mul_(shard_->count).add_(shard_->rank);
  if (size_ > 0) places.remainder_(size_);
  if (!shuffle_) return places;
  return at::randperm(size_, seeded(shard_->seed + next_epoch_)).index_select(0, places);
}

void Sampler::begin_epoch() {
  if (std::exchange(just_loaded_, false) && order_.defined()) return;
  std::ignore = draw_seed();  // Python's seed for its workers
  order_ = draw_order();
  position_ = 0;
  ++next_epoch_;
}

at::Tensor Sampler::next_indices() {
  if (!order_.defined()) begin_epoch();
  just_loaded_ = false;
  // `position_` passes the end once the samples have run out.
  const int64_t start = position_;
  const int64_t count = std::min(batch_size_, samples() - start);
  position_ = count == batch_size_ ? start + count : samples() + 1;
  // At that moment Python draws one more permutation, of which it uses nothing.
  if (count >= 0 && count < batch_size_ && shuffle_ && generator_ && !shard_) {
    at::randperm(size_, generator_);
  }
  if (count == batch_size_ || (count > 0 && !drop_last_)) return order_.narrow(0, start, count);
  order_.reset();
  return {};
}

std::optional<at::IntArrayRef> Sampler::next() {
  const at::Tensor indices = next_indices();
  if (!indices.defined()) return std::nullopt;
  return at::IntArrayRef(indices.const_data_ptr<int64_t>(), indices.numel());
}

void Sampler::set_epoch(int64_t epoch) {
  in_range("epoch", epoch, 0);
  // A resumed loop names the epoch that it was in.
  if (just_loaded_ && order_.defined() && epoch + 1 == next_epoch_) return;
  just_loaded_ = false;
  next_epoch_ = epoch;
}

Value Sampler::state_dict() const {
  return Value::dict({{"length", size_},
                      {"next_epoch", next_epoch_},
                      {"position", order_.defined() ? position_ : 0},
                      {"order", order_.defined() ? order_.clone() : order_},
                      {"generator", generator_ ? random::get_state(*generator_) : at::Tensor()}});
}

void Sampler::load_state_dict(const Value& saved) {
  if (saved.at("length") != size_) {
    fail(ErrorKind::Value, "the state is for {} samples, but there are {}",
         saved.at("length").to_int(), size_);
  }
  const int64_t next_epoch = in_range("next_epoch", saved.at("next_epoch").to_int(), 0);
  const int64_t position = in_range("position", saved.at("position").to_int(), 0, samples() + 1);
  at::Tensor order = saved.at("order").to_optional_tensor();
  if (order.defined()) {
    order = checked_indices(order, size_, "order");
    if (order.numel() != samples()) {
      fail(ErrorKind::Value, "the state is for a shard of {} samples, but this one has {}",
           order.numel(), samples());
    }
  }
  const Value& randomness = saved.at("generator");
  if (randomness.is_none() == generator_.has_value()) {
    fail(ErrorKind::Value, "the state was saved {} a generator", generator_ ? "without" : "with");
  }
  if (generator_) random::set_state(*generator_, randomness.to_tensor().cpu());
  next_epoch_ = next_epoch;
  position_ = position;
  order_ = std::move(order);
  just_loaded_ = true;
}

}  // namespace torchc::data
