// What an exported program takes and returns.
#pragma once

#include "model/formula.h"
#include "model/serialized.h"

namespace torchc::model {

// What has been done to a model's tensors since it was exported.
struct Placement {
  at::Device home;                   // where they were
  std::optional<at::Device> device;  // if there are none, the first argument decides
  at::ScalarType exported_dtype = at::ScalarType::Undefined;
  at::ScalarType dtype = at::ScalarType::Undefined;
};

class Interface {
 public:
  // `inputs` and `outputs` are the graph's arguments for the leaves that the caller sees.
  Interface(const Value& program, const std::vector<Choice>& inputs,
            const std::vector<Choice>& outputs);

  // The leaves of a call's arguments. Fails unless the program was exported for such as these.
  [[nodiscard]] Value::Items accept(nn::Inputs inputs, Placement& placement) const;
  [[nodiscard]] Value result(c10::ArrayRef<Value> leaves) const { return outputs_.build(leaves); }
  [[nodiscard]] const std::string& signature() const { return signature_; }

 private:
  struct Leaf {
    enum class Kind : uint8_t { Constant, Int, Tensor };

    Kind kind;
    Value constant;
    std::vector<Formula> sizes;  // or the int's value
    at::ScalarType dtype = at::ScalarType::Undefined;
    at::Layout layout = at::kStrided;
    at::Device device = at::kCPU;
  };
  struct Range {
    std::string symbol;
    std::optional<int64_t> least;
    std::optional<int64_t> most;

    [[nodiscard]] std::string text() const;
  };
  using Bindings = std::vector<std::optional<int64_t>>;

  Formula read_size(const Value& json, Symbols& symbols) const;
  Leaf read_leaf(const Value& graph, const Choice& argument, Symbols& symbols) const;
  std::string output_text(const Value& graph, const Choice& argument) const;
  static std::string text_of(const Leaf& leaf);
  void check_kind(size_t index, const Value& given, Placement& placement) const;
  void check_size(size_t index, size_t axis, c10::ArrayRef<Value> given, Bindings& bound) const;

  Parameters parameters_;
  Tree outputs_;
  std::vector<Leaf> leaves_;
  std::vector<Range> ranges_;  // one for each symbol
  std::vector<Formula> guards_;
  std::string signature_;
};

}  // namespace torchc::model
