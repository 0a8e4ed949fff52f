// Filling large stretches of memory quickly.
#pragma once

#include <span>

namespace torchc::io {

// Whether `memory` has been used before, going by its last page.
bool is_resident(std::span<char> memory);

// Faulting pages in one by one takes longer than filling them does.
void fault_in(std::span<char> memory);

// Writes around the caches, which spares reading each line that is about to be overwritten.
void copy_uncached(std::span<const char> from, char* to);

}  // namespace torchc::io
