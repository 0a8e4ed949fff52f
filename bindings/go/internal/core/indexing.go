package core

// #include <torchc.h>
import "C"

import (
	"fmt"
	"reflect"
	"runtime"
)

// Index is one item between Python's brackets.
type Index C.torchc_index_item

// The items that have no numbers.
var (
	Ellipsis = Index{kind: C.TORCHC_INDEX_ELLIPSIS}
	NewAxis  = Index{kind: C.TORCHC_INDEX_NEW_AXIS}
)

// Slice is start:stop, where either may be absent.
func Slice(start, stop *int) Index {
	return Index{kind: C.TORCHC_INDEX_SLICE, has_start: start != nil, has_stop: stop != nil,
		start: C.int64_t(Or(start, 0)), stop: C.int64_t(Or(stop, 0)), step: 1}
}

// Step gives a slice a step.
func (i Index) Step(step int) Index {
	i.step = C.int64_t(step)
	return i
}

// indexOf takes the public package's tensor type as T.
func indexOf[T AnyHandle](c *Context, item any) Index {
	switch item := item.(type) {
	case Index:
		return item
	case T:
		return Index{kind: C.TORCHC_INDEX_TENSOR, tensor: Handle(item).tensor()}
	case bool:
		return Index{kind: C.TORCHC_INDEX_BOOL, start: c.scalarOf(item).integer}
	}
	if number := reflect.ValueOf(item); number.CanInt() {
		return Index{kind: C.TORCHC_INDEX_INTEGER, start: C.int64_t(number.Int())}
	}
	c.refuseArgument(C.TORCHC_ERROR_INDEX,
		fmt.Sprint("an index is a signed integer, a bool, a Tensor or a Subscript, not ", reflect.TypeOf(item)))
	return Index{}
}

func indices[T AnyHandle](c *Context, items []any) (*C.torchc_index_item, C.int64_t) {
	room := allocate[C.torchc_index_item](c, len(items))
	for i, item := range items {
		room[i] = C.torchc_index_item(indexOf[T](c, item))
	}
	return (*C.torchc_index_item)(address(room)), C.int64_t(len(items))
}

// GetItem is self[items].
func GetItem[T AnyHandle](c *Context, self T, items []any) T {
	call := Begin(c)
	defer call.End()
	first, count := indices[T](call, items)
	turn := call.ID().Enter()
	result := C.torchc_tensor_get_item(call.raw(), Handle(self).tensor(), first, count)
	turn.Leave()
	runtime.KeepAlive(self)
	runtime.KeepAlive(items)
	return T(call.Own(uint64(result.id)))
}

// SetItem is self[items] = value, for a tensor or a number.
func SetItem[T AnyHandle](c *Context, self T, items []any, value any) {
	call := Begin(c)
	defer call.End()
	first, count := indices[T](call, items)
	target := Handle(self).tensor()
	defer call.ID().Enter().Leave()
	if tensor, ok := value.(T); ok {
		call.Check(bool(C.torchc_tensor_set_item(call.raw(), target, first, count, Handle(tensor).tensor())))
	} else {
		call.Check(bool(C.torchc_tensor_set_item_Scalar(call.raw(), target, first, count, (*C.torchc_scalar)(call.presentScalar(value)))))
	}
	KeepAlive(self, items, value)
}
