#pragma once

#include <list>
#include <mutex>

#include "nn/module.h"

namespace torchc::capture {

class Signature;

// A step of host code that is recorded, and then replayed without the host.
class Capture : public Object {
 public:
  static constexpr std::string_view kTypeName = "capture";

  using Step = std::function<Value(const Value::Items&)>;

  explicit Capture(Step step);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() override;

  static std::shared_ptr<Capture> of_callback(const std::shared_ptr<Callback>& step);
  static std::shared_ptr<Capture> of_module(const nn::ModulePtr& module);

  Value run(const std::optional<Value>& arguments);
  // Undefined, with nothing done, unless a recording fits and its result is one tensor.
  at::Tensor try_replay(at::TensorList arguments);
  [[nodiscard]] Value stats();

 private:
  struct Recording;
  struct Variant;

  Variant* find_variant(const Signature& signature);
  Variant& variant_for(const Value& arguments);
  Value record_step(Variant& variant, const Value& arguments);
  std::vector<at::Tensor> replay(Recording& recording, at::TensorList arguments);

  Step step_;
  std::mutex mutex_;
  std::list<Variant> variants_;  // the latest used first
  int64_t recordings_ = 0;
  int64_t replays_ = 0;
  int64_t cuda_graph_replays_ = 0;
};

}  // namespace torchc::capture
