#pragma once

#include <map>
#include <string>
#include <string_view>

namespace torchc::generator {

// `MaxPool2d` is `max_pool2d`, and `sum_dim_IntList` is `sum_dim_int_list`.
std::string snake_case(std::string_view name);

// `sum_dim_IntList` is `SumDimIntList`. Capitals stay, as does an underscore at the end.
std::string pascal_case(std::string_view name);

// The names of one package or type.
class Names {
 public:
  // Fails, naming both, if another owner has the name.
  void claim(const std::string& name, const std::string& owner);

 private:
  std::map<std::string, std::string> owners_;
};

}  // namespace torchc::generator
