// A library of custom operators, as a user would build one.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

TORCH_LIBRARY(torchc_test, library) {
  library.def("scale(Tensor input, *, float factor=2.) -> Tensor",
              [](const at::Tensor& input, double factor) { return input.mul(factor); });
}
