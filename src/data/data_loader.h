#pragma once

#include "data/sampler.h"

namespace torchc::data {

// A sampler that also gathers the rows.
class DataLoader : public Sampler {
 public:
  static constexpr std::string_view kTypeName = "data loader";

  // `subset` may be undefined.
  DataLoader(const Arguments& arguments, std::vector<at::Tensor> tensors, at::Tensor subset);

  std::optional<std::vector<at::Tensor>> next_tensors();
  std::tuple<at::Tensor, at::Tensor> next_pair();

 private:
  std::vector<at::Tensor> tensors_;
  at::Tensor subset_;
};

}  // namespace torchc::data
