#include "scalars.h"

#include "enum_tables.h"

namespace torchc::capi {

at::Scalar scalar_from_c(const torchc_scalar& scalar, const char* argument) {
  switch (enum_from_c<ScalarKind>(scalar.kind, argument)) {
    case ScalarKind::Bool: return scalar.integer != 0;
    case ScalarKind::Int: return scalar.integer;
    case ScalarKind::UInt: return static_cast<uint64_t>(scalar.integer);
    case ScalarKind::Float: return scalar.real;
    case ScalarKind::Complex: break;
  }
  return c10::complex<double>(scalar.real, scalar.imag);
}

torchc_scalar scalar_to_c(const at::Scalar& scalar) {
  if (scalar.isFloatingPoint()) return {.kind = TORCHC_SCALAR_FLOAT, .real = scalar.toDouble()};
  if (scalar.isBoolean()) return {.kind = TORCHC_SCALAR_BOOL, .integer = scalar.toLong()};
  if (scalar.isComplex()) {
    const c10::complex<double> number = scalar.toComplexDouble();
    return {.kind = TORCHC_SCALAR_COMPLEX, .real = number.real(), .imag = number.imag()};
  }
  if (scalar.type() == at::kUInt64) {
    return {.kind = TORCHC_SCALAR_UINT, .integer = static_cast<int64_t>(scalar.toUInt64())};
  }
  return {.kind = TORCHC_SCALAR_INT, .integer = scalar.toLong()};
}

}  // namespace torchc::capi
