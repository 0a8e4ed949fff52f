/* The ABI's description of itself. */
#ifndef TORCHC_DESCRIPTION_H
#define TORCHC_DESCRIPTION_H

#include "torchc/base.h"

TORCHC_BEGIN_DECLARATIONS

/* The text of api.json: every type and function of this library. It is never freed. */
TORCHC_API const char* torchc_api_json(void);

TORCHC_END_DECLARATIONS

#endif
