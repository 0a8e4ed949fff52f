#include <iostream>
#include <string_view>

#include "commands.h"

namespace {

constexpr std::string_view kUsage =
    "usage: torchc info          the build, and why CUDA is absent if it is\n"
    "       torchc inspect FILE  a file's tensors, or a model's signature\n";

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "info" && argc == 2) {
    cli::info();
  } else if (command == "inspect" && argc == 3) {
    cli::inspect(argv[2]);
  } else if (command == "--help" || command == "-h") {
    std::cout << kUsage;
  } else {
    std::cerr << kUsage;
    return 2;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "torchc: " << error.what() << '\n';
  return 1;
}
