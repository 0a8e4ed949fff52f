package core

// #include <torchc.h>
//
// /* Given a void*, cgo would panic if the slice lay inside an object that also holds pointers. */
// static torchc_tensor from_memory(torchc_context ctx, const char* data, size_t size,
//                                  torchc_dtype dtype, const int64_t* shape, int64_t rank) {
//   return torchc_tensor_from_memory(ctx, data, size, dtype, shape, rank, TORCHC_NO_OPTIONS);
// }
// static bool read_tensor(torchc_context ctx, torchc_tensor self, torchc_dtype dtype, char* buffer,
//                         size_t size) {
//   return torchc_tensor_read(ctx, self, dtype, buffer, size);
// }
// static torchc_value from_bytes(torchc_context ctx, const char* data, size_t size) {
//   return torchc_value_from_bytes(ctx, data, size);
// }
// /* Returns the rank, or -1. */
// static int64_t read_shape(torchc_context ctx, torchc_tensor self, int64_t* sizes) {
//   torchc_tensor_info info;
//   if (!torchc_tensor_describe(ctx, self, &info)) return -1;
//   for (int64_t dim = 0; dim < info.rank; dim++) sizes[dim] = info.shape[dim];
//   return info.rank;
// }
import "C"

import (
	"runtime"
	"slices"
	"unsafe"
)

func bytesOf[T any](items []T) (*C.char, C.size_t) {
	return (*C.char)(address(items)), C.size_t(uintptr(len(items)) * unsafe.Sizeof(*new(T)))
}

// FromMemory copies elements into a new tensor.
func FromMemory[T any](c *Context, items []T, dtype int32, shape []int) Handle {
	call := Begin(c)
	defer call.End()
	data, size := bytesOf(items)
	turn := call.ID().Enter()
	result := C.from_memory(call.raw(), data, size, C.torchc_dtype(dtype),
		(*C.int64_t)(List(call, shape)), C.int64_t(len(shape)))
	turn.Leave()
	return call.Own(uint64(result.id))
}

// Read copies a tensor's elements out.
func Read[T any](c *Context, tensor Handle, dtype int32, items []T) {
	call := Begin(c)
	defer call.End()
	read(call, tensor, dtype, items)
}

// ReadOne returns a tensor's only element, with nothing on the heap.
func ReadOne[T any](c *Context, tensor Handle, dtype int32) T {
	call := Begin(c)
	defer call.End()
	item := unsafe.Slice((*T)(unsafe.Pointer(Out[Scalar](call))), 1) // no element is larger
	read(call, tensor, dtype, item)
	return item[0]
}

func read[T any](call *Context, tensor Handle, dtype int32, items []T) {
	data, size := bytesOf(items)
	defer call.ID().Enter().Leave()
	call.Check(bool(C.read_tensor(call.raw(), tensor.tensor(), C.torchc_dtype(dtype), data, size)))
	runtime.KeepAlive(tensor.owner)
}

// Shape returns a tensor's sizes.
func Shape(c *Context, tensor Handle) []int {
	call := Begin(c)
	defer call.End()
	sizes := allocate[int](call, C.TORCHC_MAX_RANK)
	rank := C.read_shape(call.raw(), tensor.tensor(), (*C.int64_t)(address(sizes)))
	runtime.KeepAlive(tensor.owner)
	if rank < 0 {
		call.recordError()
		return nil
	}
	return slices.Clone(sizes[:rank])
}

// FromBytes makes a value of bytes or, with isText, a string.
func FromBytes(c *Context, bytes []byte, isText bool) Handle {
	call := Begin(c)
	defer call.End()
	data, size := bytesOf(bytes)
	if isText {
		return call.Own(uint64(C.torchc_value_from_text(call.raw(), data, size).id))
	}
	return call.Own(uint64(C.from_bytes(call.raw(), data, size).id))
}

// Contents returns what a value of a string, bytes or a device holds.
func Contents(c *Context, h Handle) string {
	call := Begin(c)
	defer call.End()
	defer runtime.KeepAlive(h.owner)
	return ReadText[string](call, h.id)
}
