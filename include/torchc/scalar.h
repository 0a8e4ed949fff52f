/* A number that keeps its kind. */
#ifndef TORCHC_SCALAR_H
#define TORCHC_SCALAR_H

#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* `integer` holds a bool, an int64, or the bits of a uint64. `real` and `imag` hold the others. */
typedef struct torchc_scalar {
  torchc_scalar_kind kind;
  int64_t integer;
  double real;
  double imag;
} torchc_scalar;

TORCHC_END_DECLARATIONS

#endif
