#pragma once

namespace cli {

void info();
void inspect(const char* path);

}  // namespace cli
