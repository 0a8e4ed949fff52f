#pragma once

#include <map>

#include "optim/optimizer.h"

namespace torchc::amp {

class GradScaler : public Object {
 public:
  static constexpr std::string_view kTypeName = "gradient scaler";

  explicit GradScaler(const Arguments& arguments);

  at::Tensor scale(const at::Tensor& outputs);
  void unscale(const std::shared_ptr<optim::Optimizer>& optimizer);
  bool step(const std::shared_ptr<optim::Optimizer>& optimizer);
  void update(std::optional<double> new_scale);

  [[nodiscard]] double current_scale() const { return enabled_ ? settings_.scale : 1; }
  [[nodiscard]] bool is_enabled() const { return enabled_; }
  [[nodiscard]] Value state_dict() const;
  void load_state_dict(const Value& saved);

 private:
  // The host keeps them, since it has to wait for the gradients' check in any case.
  struct Settings {
    float scale;
    double growth_factor;
    double backoff_factor;
    int64_t growth_interval;
    int64_t good_steps;
  };
  // What has happened to one optimizer since the last update.
  struct Progress {
    bool overflowed = false;
    bool stepped = false;
  };

  static Settings read(const Value& given, const char* scale_key);

  bool enabled_;
  Settings settings_;
  bool has_scaled_ = false;
  std::map<std::shared_ptr<optim::Optimizer>, Progress> progress_;
};

}  // namespace torchc::amp
