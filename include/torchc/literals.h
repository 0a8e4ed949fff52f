/* Macros for writing arguments in place. Use them only within a call:
 *
 *   torchc_zeros(ctx, TORCHC_INTS(2, 3), TORCHC_NO_OPTIONS);
 *   torchc_add_Tensor(ctx, a, b, TORCHC_FLOAT(0.5));
 *   torchc_argmax(ctx, scores, TORCHC_SOME(int64_t, 1), false);
 *   torchc_tensor_get_item(ctx, a, TORCHC_ITEMS(TORCHC_ELLIPSIS, TORCHC_SLICE(0, 4, 2)));
 */
#ifndef TORCHC_LITERALS_H
#define TORCHC_LITERALS_H

#include "torchc/indexing.h"
#include "torchc/scalar.h"

#ifdef __cplusplus
#include <initializer_list>
#define TORCHC_STRUCT(type, ...) (type{__VA_ARGS__})
#define TORCHC_ARRAY(type, ...) (std::initializer_list<type>{__VA_ARGS__}.begin())
#define TORCHC_COUNT(type, ...) ((int64_t)(sizeof(torchc_count_items<type>({__VA_ARGS__}))))
template <class Type, size_t Count>
char (&torchc_count_items(const Type (&)[Count]))[Count];
#else
#define TORCHC_STRUCT(type, ...) ((type){__VA_ARGS__})
#define TORCHC_ARRAY(type, ...) ((const type[]){__VA_ARGS__})
#define TORCHC_COUNT(type, ...) ((int64_t)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type)))
#endif

/* Lists: each of these is two arguments, the items and their count. */
#define TORCHC_LIST(type, ...) TORCHC_ARRAY(type, __VA_ARGS__), TORCHC_COUNT(type, __VA_ARGS__)
#define TORCHC_INTS(...) TORCHC_LIST(int64_t, __VA_ARGS__)
#define TORCHC_FLOATS(...) TORCHC_LIST(double, __VA_ARGS__)
#define TORCHC_TENSORS(...) TORCHC_LIST(torchc_tensor, __VA_ARGS__)
#define TORCHC_MODULES(...) TORCHC_LIST(torchc_module, __VA_ARGS__)
#define TORCHC_VALUES(...) TORCHC_LIST(torchc_value, __VA_ARGS__)
#define TORCHC_ITEMS(...) TORCHC_LIST(torchc_index_item, __VA_ARGS__)
#define TORCHC_EMPTY_LIST NULL, 0
#define TORCHC_DEFAULT_LIST NULL, TORCHC_DEFAULT_LENGTH
#define TORCHC_NONE_LIST NULL, TORCHC_NONE_LENGTH

/* An optional number or enum that is present. */
#define TORCHC_SOME(type, value) TORCHC_ARRAY(type, value)

/* What a loss operator takes as its `int reduction`. */
#define TORCHC_REDUCTION_NONE 0
#define TORCHC_REDUCTION_MEAN 1
#define TORCHC_REDUCTION_SUM 2

/* Null handles. */
#define TORCHC_NONE(type) TORCHC_STRUCT(type, 0)
#define TORCHC_NO_TENSOR TORCHC_NONE(torchc_tensor)
#define TORCHC_NO_OPTIONS TORCHC_NONE(torchc_options)
#define TORCHC_NO_GENERATOR TORCHC_NONE(torchc_generator)
#define TORCHC_NO_VALUE TORCHC_NONE(torchc_value)
#define TORCHC_NO_CALLBACK TORCHC_NONE(torchc_callback)
#define TORCHC_NO_SPELLING TORCHC_NONE(torchc_spelling)
#define TORCHC_NO_STREAM TORCHC_NONE(torchc_stream)

/* Scalars. */
#define TORCHC_BOOL(value) TORCHC_ARRAY(torchc_scalar, {TORCHC_SCALAR_BOOL, (value) ? 1 : 0, 0, 0})
#define TORCHC_INT(value) TORCHC_ARRAY(torchc_scalar, {TORCHC_SCALAR_INT, (int64_t)(value), 0, 0})
#define TORCHC_UINT(value) TORCHC_ARRAY(torchc_scalar, {TORCHC_SCALAR_UINT, (int64_t)(value), 0, 0})
#define TORCHC_FLOAT(value) \
  TORCHC_ARRAY(torchc_scalar, {TORCHC_SCALAR_FLOAT, 0, (double)(value), 0})
#define TORCHC_COMPLEX(real, imag) \
  TORCHC_ARRAY(torchc_scalar, {TORCHC_SCALAR_COMPLEX, 0, (double)(real), (double)(imag)})

/* Index items: 3, 1:5:2, 1:, :5, :, ..., None, and a tensor of indices or a mask. */
#define TORCHC_AT(index) {TORCHC_INDEX_INTEGER, true, false, (index), 0, 1, {0}}
#define TORCHC_SLICE(start, stop, step) \
  {TORCHC_INDEX_SLICE, true, true, (start), (stop), (step), {0}}
#define TORCHC_FROM(start) {TORCHC_INDEX_SLICE, true, false, (start), 0, 1, {0}}
#define TORCHC_UP_TO(stop) {TORCHC_INDEX_SLICE, false, true, 0, (stop), 1, {0}}
#define TORCHC_ALL {TORCHC_INDEX_SLICE, false, false, 0, 0, 1, {0}}
#define TORCHC_ELLIPSIS {TORCHC_INDEX_ELLIPSIS, false, false, 0, 0, 1, {0}}
#define TORCHC_NEW_AXIS {TORCHC_INDEX_NEW_AXIS, false, false, 0, 0, 1, {0}}
#define TORCHC_BY(tensor) {TORCHC_INDEX_TENSOR, false, false, 0, 0, 1, (tensor)}

#endif
