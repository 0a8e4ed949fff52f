#include "session.h"

namespace bench {
namespace {

const Registration kAdd("add-4", "micro", [] {
  const torch::Tensor a = torch::randn(4);
  const torch::Tensor b = torch::randn(4);
  return tensor_case([=] { return a + b; });
});

const Registration kElementwise("elementwise-64mb", "micro", [] {
  const torch::Tensor a = torch::randn(1 << 24);
  const torch::Tensor b = torch::randn(1 << 24);
  return tensor_case([=] { return torch::relu(a * b + b); });
});

}  // namespace
}  // namespace bench
