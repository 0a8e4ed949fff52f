#include "bindings/languages.h"
#include "command.h"

int main(int count, char** words) {
  using namespace torchc::generator;
  return run_command(count, words, {emit_cgo, emit_go, emit_rust});
}
