/* The ABI's description of itself. */
#ifndef TORCHC_DESCRIPTION_H
#define TORCHC_DESCRIPTION_H

#include "torchc/base.h"

TORCHC_BEGIN_DECLARATIONS

/* The text of api.json: every type and function of this library. It is never freed. */
TORCHC_API const char* torchc_api_json(void);

/* Where things lie in that text, so that a binding can parse only what it uses. It is the JSON
 * {"types": [PLACE, ...], "functions": {NAMESPACE: {NAME: [PLACE, ...]}}}, where a place is the
 * [offset, size] in bytes of one entry. Primitives are in the name space "". It is never freed. */
TORCHC_API const char* torchc_api_index(void);

TORCHC_END_DECLARATIONS

#endif
