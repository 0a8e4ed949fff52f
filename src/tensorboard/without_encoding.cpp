#include "runtime/error.h"
#include "tensorboard/encoding.h"

namespace torchc::tensorboard {
namespace {

[[noreturn]] void fail_as_unavailable() {
  fail(ErrorKind::Unavailable,
       "this build has no TensorBoard writer; install protobuf, abseil and libpng, and build with "
       "-DTORCHC_TENSORBOARD=ON");
}

}  // namespace

Message& Message::integer(int /*field*/, int64_t /*number*/) { fail_as_unavailable(); }
Message& Message::real(int /*field*/, float /*number*/) { fail_as_unavailable(); }
Message& Message::real(int /*field*/, double /*number*/) { fail_as_unavailable(); }
Message& Message::bytes(int /*field*/, std::string_view /*data*/) { fail_as_unavailable(); }
std::string Message::record() const { fail_as_unavailable(); }

std::string png(std::string_view /*pixels*/, uint32_t /*width*/, uint32_t /*height*/,
                bool /*alpha*/) {
  fail_as_unavailable();
}

}  // namespace torchc::tensorboard
