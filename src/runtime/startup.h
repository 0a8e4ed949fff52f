#pragma once

namespace torchc {

// Does, once, all that loading the library must not. The first context calls it.
void start_library();

}  // namespace torchc
