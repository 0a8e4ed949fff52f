/* torchc: PyTorch through one stable C ABI.
 *
 * Names
 *   An operator is torchc_ + its name + _ + its overload: torchc_conv2d, torchc_add_Tensor,
 *   torchc_add__Tensor. Everything else has its name space first: torchc_nn_Linear,
 *   torchc_optimizer_step. Each function's comment gives its schema. Define TORCHC_UNSTABLE to
 *   declare LibTorch's internal operators too; they change with LibTorch.
 *
 * Handles
 *   Every object is a checked handle. A released, forged or wrong-kind handle is an error, never a
 *   crash. Handles work in any context and on any thread. Arguments are borrowed. A result is owned
 *   by the context's innermost open scope or, when none is open, by the caller, who passes its id
 *   to torchc_release. An operator that works in place returns the handle that it was given.
 *
 * Contexts
 *   A context holds the error, the warnings, the modes (gradients, inference, autocast, stream)
 *   and the open scopes. It can move between threads, but serves one call at a time.
 *
 * Errors
 *   A function with one handle as its result returns it, or the null handle on failure. Any other
 *   function returns false on failure and writes its results through the pointers named *_out.
 *   The first error stays in the context, and calls do nothing until torchc_error_clear. So calls
 *   can be chained and checked once, with torchc_failed.
 *
 * Arguments, by their type in the schema
 *   int, float, bool, enums   By value. The schema shows the default, for the caller to pass.
 *   int?, float?, ...         By pointer. NULL is None.
 *   Tensor?, other handles    The null handle is None.
 *   Scalar, str, Device       By pointer. NULL is None if the type has a ?, or else the default.
 *                             Text is UTF-8. A device is text such as "cpu" or "cuda:1".
 *   lists                     A pointer and a length. The length TORCHC_DEFAULT_LENGTH gives the
 *                             default and TORCHC_NONE_LENGTH gives None. One item fills an int[2].
 *   dtype, layout, device     Factories take these, and requires_grad, as one options handle.
 *
 * Results
 *   Lists, text and nested data come as a torchc_value: see torchc_value_at and
 *   torchc_value_to_string. Where the schema's result has a ?, the null handle without an error is
 *   None.
 *
 * torchc/literals.h has macros for writing such arguments in place.
 */
#ifndef TORCHC_H
#define TORCHC_H

#include "torchc/callback.h"
#include "torchc/context.h"
#include "torchc/description.h"
#include "torchc/generated.h"
#include "torchc/handles.h"
#include "torchc/indexing.h"
#include "torchc/literals.h"
#include "torchc/memory.h"
#include "torchc/shortcuts.h"
#include "torchc/value_data.h"

#endif
