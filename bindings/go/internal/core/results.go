package core

// #include <torchc.h>
//
// /* -1 for None, and after a failure. */
// static int64_t length_of(torchc_context ctx, torchc_value list) {
//   torchc_value_kind kind = TORCHC_VALUE_NONE;
//   int64_t length = -1;
//   torchc_value_get_kind(ctx, list, &kind);
//   if (kind != TORCHC_VALUE_NONE) torchc_value_length(ctx, list, &length);
//   return length;
// }
import "C"

import (
	"strings"
	"unsafe"
)

// Number returns a bool, an int, a uint64, a float64 or a complex128; nil after a failure.
func (s Scalar) Number() any {
	switch s.kind {
	case C.TORCHC_SCALAR_BOOL:
		return s.integer != 0
	case C.TORCHC_SCALAR_INT:
		return int(s.integer)
	case C.TORCHC_SCALAR_UINT:
		return uint64(s.integer)
	case C.TORCHC_SCALAR_FLOAT:
		return float64(s.real)
	case C.TORCHC_SCALAR_COMPLEX:
		return complex(float64(s.real), float64(s.imag))
	}
	return nil
}

// Reader converts the value with that id, which it borrows.
type Reader[T any] func(c *Context, id uint64) T

func value(id uint64) C.torchc_value { return C.torchc_value{C.uint64_t(id)} }

// Take converts a value that a call returned, and releases it.
func Take[T any](c *Context, id uint64, read Reader[T]) (result T) {
	if id == 0 {
		c.recordError()
		return result
	}
	defer Handle{id: id}.Free()
	return read(c, id)
}

// TakeOptional is Take for a value that may be None.
func TakeOptional[T any](c *Context, id uint64, read Reader[T]) *T {
	return Take(c, id, func(c *Context, id uint64) *T {
		if c.isNone(id) {
			return nil
		}
		return new(read(c, id))
	})
}

// TakeList is Take for a list. None is nil.
func TakeList[T any](c *Context, id uint64, read Reader[T]) []T {
	return Take(c, id, func(c *Context, id uint64) []T {
		items := roomFor[T](c, id)
		for i := range items {
			items[i] = Take(c, uint64(C.torchc_value_at(c.raw(), value(id), C.int64_t(i)).id), read)
		}
		return items
	})
}

// TakeTensors is a TakeList that reads all the items in one call.
func TakeTensors[H AnyHandle](c *Context, id uint64) []H {
	return Take(c, id, func(c *Context, id uint64) []H {
		tensors := roomFor[H](c, id)
		ids := allocate[uint64](c, len(tensors))
		if tensors == nil || !c.Check(bool(C.torchc_value_to_tensors(c.raw(), value(id),
			(*C.torchc_tensor)(address(ids)), C.int64_t(len(ids))))) {
			return nil
		}
		for i, id := range ids {
			tensors[i] = H(c.Own(id))
		}
		return tensors
	})
}

// roomFor returns a slice as long as the list, or nil for None.
func roomFor[T any](c *Context, list uint64) []T {
	length := C.length_of(c.raw(), value(list))
	if length < 0 {
		c.recordError()
		return nil
	}
	return make([]T, length)
}

func (c *Context) isNone(id uint64) bool {
	kind := Out[C.torchc_value_kind](c)
	c.Check(bool(C.torchc_value_get_kind(c.raw(), value(id), kind)))
	return *kind == C.TORCHC_VALUE_NONE
}

// ReadBool is a Reader.
func ReadBool(c *Context, id uint64) bool {
	result := Out[C.bool](c)
	c.Check(bool(C.torchc_value_to_bool(c.raw(), value(id), result)))
	return bool(*result)
}

// ReadInt is a Reader.
func ReadInt(c *Context, id uint64) int {
	result := Out[int](c)
	c.Check(bool(C.torchc_value_to_int(c.raw(), value(id), (*C.int64_t)(unsafe.Pointer(result)))))
	return *result
}

// ReadFloat64 is a Reader.
func ReadFloat64(c *Context, id uint64) float64 {
	result := Out[C.double](c)
	c.Check(bool(C.torchc_value_to_float(c.raw(), value(id), result)))
	return float64(*result)
}

// ReadDtype is a Reader.
func ReadDtype[T ~int32](c *Context, id uint64) T {
	result := Out[C.torchc_dtype](c)
	c.Check(bool(C.torchc_value_to_dtype(c.raw(), value(id), result)))
	return T(*result)
}

// ReadText is a Reader of strings, bytes and devices.
func ReadText[T ~string](c *Context, id uint64) T {
	size := Out[C.size_t](c)
	data := C.torchc_value_data(c.raw(), value(id), size)
	if !c.Check(data != nil) {
		return ""
	}
	return T(strings.Clone(unsafe.String((*byte)(unsafe.Pointer(data)), *size)))
}

// ReadHandle is a Reader of tensors and objects.
func ReadHandle[H AnyHandle](c *Context, id uint64) H {
	if c.isNone(id) {
		return H{}
	}
	return H(c.Own(uint64(C.torchc_value_to_handle(c.raw(), value(id)))))
}

// ReadValue is a Reader that converts nothing.
func ReadValue[H AnyHandle](c *Context, id uint64) H {
	return H(c.Own(uint64(C.torchc_duplicate(c.raw(), C.uint64_t(id)))))
}
