/* What every other header needs. */
#ifndef TORCHC_BASE_H
#define TORCHC_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TORCHC_BEGIN_DECLARATIONS extern "C" {
#define TORCHC_END_DECLARATIONS }
#else
#define TORCHC_BEGIN_DECLARATIONS
#define TORCHC_END_DECLARATIONS
#endif

#define TORCHC_API __attribute__((visibility("default")))

/* Marks a parameter that may be NULL, or the null handle. */
#define TORCHC_NULLABLE

/* Lengths that stand for a list's default, and for None. */
#define TORCHC_DEFAULT_LENGTH (-1)
#define TORCHC_NONE_LENGTH (-2)

#endif
