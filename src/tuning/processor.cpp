#include "tuning/processor.h"

#include <array>
#include <cstdlib>
#include <sstream>

namespace torchc::tuning {
namespace {

using simd::InstructionSet;

// In the order of InstructionSet.
constexpr std::array kNames = {"baseline", "avx2", "avx512"};

struct Choice {
  const simd::Routines* routines;
  bool uses_all;
  std::optional<Error> error;
};

Choice choose() {
  const char* const setting = std::getenv("TORCHC_KERNELS");
  std::istringstream words(setting != nullptr ? setting : "");
  InstructionSet most = InstructionSet::Avx512;
  bool uses_all = false;
  std::optional<Error> error;
  for (std::string word; std::getline(words, word, ',');) {
    if (const auto* name = std::ranges::find(kNames, word); name != kNames.end()) {
      most = static_cast<InstructionSet>(name - kNames.begin());
    } else if (word == "all") {
      uses_all = true;
    } else {
      error = Error(ErrorKind::Value,
                    "TORCHC_KERNELS takes all, baseline, avx2 and avx512, not '" + word + "'");
    }
  }
  return {simd::find_routines(most), uses_all, error};
}

const Choice& choice() {
  // Never destroyed, since calls may come while the process exits.
  static const auto* const kChoice = new Choice(choose());
  return *kChoice;
}

bool is_amd() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

bool is_used_here(Wins wins) {
  if (choice().routines == nullptr) return false;
  return choice().uses_all || wins == Wins::Everywhere ||
         (is_amd() && routines().instruction_set >= InstructionSet::Avx2);
}

const std::optional<Error>& bad_setting() { return choice().error; }

const simd::Routines& routines() { return *choice().routines; }

const char* instruction_set() {
  if (choice().routines == nullptr) return "none";
  return kNames.at(static_cast<size_t>(routines().instruction_set));
}

}  // namespace torchc::tuning
