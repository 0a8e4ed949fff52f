#pragma once

#include <c10/util/ArrayRef.h>
#include <c10/util/SmallVector.h>

namespace torchc::capi {

// For a list whose default is []. Kernels such as set_ tell that it was left out by its null data.
template <class T, unsigned Size>
c10::ArrayRef<T> null_if_empty(const c10::SmallVector<T, Size>& list) {
  return list.empty() ? c10::ArrayRef<T>() : c10::ArrayRef<T>(list);
}

}  // namespace torchc::capi
