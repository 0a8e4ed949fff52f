// What the Catch2 suites share. It uses only the public header.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "torchc/base.h"
#include "torchc/types.h"

using Catch::Matchers::ContainsSubstring;
using Doubles = std::vector<double>;
using Ints = std::vector<int64_t>;

// A context with an open scope. A test fails if it ends with an error that it did not take.
class Fixture {
 public:
  Fixture();
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture();

  // With no shape, a vector.
  [[nodiscard]] torchc_tensor tensor(const Doubles& values, Ints shape = {},
                                     torchc_dtype dtype = TORCHC_DTYPE_FLOAT32) const;
  // A float32 vector that requires grad.
  [[nodiscard]] torchc_tensor leaf(const Doubles& values) const;
  [[nodiscard]] torchc_options options(torchc_dtype dtype) const;
  [[nodiscard]] Doubles values(torchc_tensor tensor) const;
  [[nodiscard]] Ints shape(torchc_tensor tensor) const;
  [[nodiscard]] torchc_dtype dtype(torchc_tensor tensor) const;
  [[nodiscard]] std::string text(torchc_value value) const;

  // Checks that the context has failed with `kind`, clears it, and gives the message.
  std::string take_error(torchc_error_kind kind) const;  // NOLINT(modernize-use-nodiscard)
  void require_no_error() const;

  torchc_context ctx;
};
