/* Python's indexing. */
#ifndef TORCHC_INDEXING_H
#define TORCHC_INDEXING_H

#include "torchc/scalar.h"
#include "torchc/types.h"

TORCHC_BEGIN_DECLARATIONS

/* One item between the brackets. An integer or a bool is in `start`. A slice leaves out its start
 * or stop unless it has it. torchc/literals.h has a macro for each kind. */
typedef struct torchc_index_item {
  torchc_index_kind kind;
  bool has_start;
  bool has_stop;
  int64_t start;
  int64_t stop;
  int64_t step;
  torchc_tensor tensor;
} torchc_index_item;

/* self[items] */
TORCHC_API torchc_tensor torchc_tensor_get_item(torchc_context ctx, torchc_tensor self,
                                                const torchc_index_item* items, int64_t items_len);

/* self[items] = value */
TORCHC_API bool torchc_tensor_set_item(torchc_context ctx, torchc_tensor self,
                                       const torchc_index_item* items, int64_t items_len,
                                       torchc_tensor value);

/* self[items] = value */
TORCHC_API bool torchc_tensor_set_item_Scalar(torchc_context ctx, torchc_tensor self,
                                              const torchc_index_item* items, int64_t items_len,
                                              const torchc_scalar* value);

TORCHC_END_DECLARATIONS

#endif
