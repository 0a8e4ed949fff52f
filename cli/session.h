// The few things that the commands need of the library. Each throws if the context has failed.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "torchc.h"

namespace cli {

torchc_context context();
void check();

torchc_value_kind kind_of(torchc_value value);
std::string text(torchc_value string);
// Python's repr, or a string as it is if it has no character that a terminal would act on.
std::string shown(torchc_value value);
bool is_container(torchc_value value);
// The keys or indices of a container, with their items.
std::vector<std::pair<torchc_value, torchc_value>> entries(torchc_value container);

}  // namespace cli
