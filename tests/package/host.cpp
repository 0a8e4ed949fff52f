// A host that uses the system's libstdc++ before and after it opens torchc: LIBRARY.
// Its last lines are its memory map.
#include <dlfcn.h>
#include <torchc.h>

#include <fstream>
#include <iostream>
#include <regex>
#include <sstream>

#define CALL(name) reinterpret_cast<decltype(&torchc_##name)>(dlsym(library, "torchc_" #name))

namespace {

void use_locales() {
  std::ostringstream text;
  text << 0.5 << ' ' << true;
  std::cout << std::regex_replace(text.str(), std::regex("[[:space:]]"), "+") << '\n';
}

}  // namespace

int main(int /*count*/, char** words) try {
  use_locales();
  void* library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const torchc_context ctx = CALL(context_new)();
  const auto show = [&](torchc_value value) {
    std::cout << CALL(value_to_string)(ctx, CALL(value_repr)(ctx, value, TORCHC_NO_SPELLING))
              << CALL(error_message)(ctx) << '\n';
    CALL(error_clear)(ctx);
  };

  // MKL opens one library for the inverse and another for the logarithm.
  const torchc_tensor inverse = CALL(linalg_inv)(ctx, CALL(eye)(ctx, 64, TORCHC_NO_OPTIONS));
  const torchc_tensor sum = CALL(sum)(ctx, CALL(log)(ctx, CALL(exp)(ctx, inverse)), nullptr);
  show(CALL(value_from_tensor)(ctx, sum));
  show(CALL(value_from_tensor)(ctx, CALL(view)(ctx, sum, TORCHC_INTS(1000))));

  use_locales();
  std::cout << std::ifstream("/proc/self/maps").rdbuf();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
