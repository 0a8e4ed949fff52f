#pragma once

#include "runtime/arguments.h"

namespace torchc::data {

// Chooses the indices of each batch. It draws random numbers just as Python's DataLoader does, so
// that the order, and whatever else draws from the same generator, agree with Python.
class Sampler : public Object {
 public:
  static constexpr std::string_view kTypeName = "sampler";

  Sampler(const Arguments& arguments, int64_t size, std::string_view type_name = kTypeName);

  // Valid until the next epoch begins.
  std::optional<at::IntArrayRef> next();
  void begin_epoch();
  [[nodiscard]] int64_t length() const;
  void set_epoch(int64_t epoch);
  [[nodiscard]] Value state_dict() const;
  void load_state_dict(const Value& saved);

 protected:
  // Undefined at the end of an epoch.
  at::Tensor next_indices();

 private:
  struct Shard {
    int64_t count;
    int64_t rank;
    uint64_t seed;
    bool padded;
  };

  [[nodiscard]] int64_t samples() const;
  [[nodiscard]] at::Tensor draw_order() const;
  [[nodiscard]] int64_t draw_seed() const;

  int64_t size_;
  int64_t batch_size_;
  bool shuffle_;
  bool drop_last_;
  std::optional<at::Generator> generator_;
  std::optional<Shard> shard_;

  int64_t next_epoch_ = 0;
  at::Tensor order_;  // undefined between epochs
  int64_t position_ = 0;
  bool just_loaded_ = false;
};

// Fails unless `indices` is a vector of integers below `size`. Returns an int64 copy on the CPU.
at::Tensor checked_indices(const at::Tensor& indices, int64_t size, std::string_view name);

}  // namespace torchc::data
