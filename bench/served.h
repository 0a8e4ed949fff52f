// The inference cases, as bench/python/served.py has them.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace bench {

inline const std::string kServedFiles = ".deps/models/bench/";
inline constexpr int64_t kServedTokens = 128;
inline constexpr int64_t kNewTokens = 32;
// distilgpt2's keys and values for a prompt of 16 tokens.
inline constexpr int kCachedTensors = 12;
inline constexpr std::array<int64_t, 4> kCachedShape = {1, 12, 16, 64};

}  // namespace bench
