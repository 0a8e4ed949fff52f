#include "peer.h"

#include <chrono>
#include <iostream>
#include <map>

namespace bench {
namespace {

struct Entry {
  std::string kind;
  std::function<Case()> set_up;
};

std::map<std::string, Entry>& cases() {
  static std::map<std::string, Entry> all;
  return all;
}

void serve(const Case& prepared) {
  for (const double number : prepared.check) std::cout << number << ' ';
  std::cout << '\n' << std::flush;
  for (int64_t count = 0; std::cin >> count;) {
    const auto start = std::chrono::steady_clock::now();
    while (count-- > 0) prepared.run();
    prepared.finish();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::cout << elapsed.count() << '\n' << std::flush;
  }
}

}  // namespace

Registration::Registration(const std::string& name, const std::string& kind,
                           std::function<Case()> set_up) {
  cases().emplace(name, Entry{kind, std::move(set_up)});
}

}  // namespace bench

int main(int count, char** words) {
  try {
    std::cout.precision(9);
    if (count > 1) {
      bench::serve(bench::cases().at(words[1]).set_up());
    } else {
      for (const auto& [name, entry] : bench::cases())
        std::cout << name << ' ' << entry.kind << '\n';
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
