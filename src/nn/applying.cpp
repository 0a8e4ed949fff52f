#include "nn/applying.h"

namespace torchc::nn {

Operand::Operand(const Call& call, std::string_view name)
    : call_(call),
      name_(name),
      value_(name == "None"   ? Value()
             : name == "dims" ? Value(static_cast<int64_t>(spatial_dims(call.module().options())))
                              : call[name]) {}

}  // namespace torchc::nn
