#include "command.h"

int main(int count, char** words) {
  using namespace torchc::generator;
  return run_command(count, words,
                     {emit_headers, emit_wrappers, emit_enums, emit_description, emit_lock});
}
