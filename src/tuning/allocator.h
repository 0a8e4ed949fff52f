#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace torchc::tuning {

// Takes CPU tensor storage from mimalloc and from a pool, which reuse large blocks where glibc
// maps and faults them anew. The process's malloc is not touched.
void install_allocator();

void* take_header(size_t bytes);
void return_header(void* block, size_t bytes) noexcept;

// One of LibTorch's small objects, on our heap. The C library's malloc keeps only a few blocks for
// each thread, and is slow past those, as when a scope closes.
template <class Base>
struct Pooled final : Base {
  using Base::Base;

  static void* operator new(size_t bytes) { return take_header(bytes); }
  static void operator delete(void* block) { return_header(block, sizeof(Pooled)); }
};

// A contiguous CPU tensor, made for less than at::empty costs.
at::Tensor empty_floats_like(const at::Tensor& tensor);

// While one lives, this thread's storage comes from the system's malloc. It suits memory that is
// filled once and kept: mimalloc asks for huge pages, and under a hypervisor that takes free memory
// back, new ones cost several times as much.
class SystemHeap {
 public:
  SystemHeap();
  SystemHeap(const SystemHeap&) = delete;
  SystemHeap& operator=(const SystemHeap&) = delete;
  ~SystemHeap();
};

int64_t allocated_bytes();

}  // namespace torchc::tuning
