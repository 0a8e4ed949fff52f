package torchc

import (
	"reflect"

	"torchc/internal/core"
)

// Scalar is a number or a bool of any Go type. It keeps its kind: 2 is an integer and 2.0 is not.
type Scalar any

// Device is a name such as "cpu" or "cuda:1".
type Device string

// Options says how a factory makes its tensor. What is zero takes the factory's default.
type Options struct {
	Dtype        Dtype
	Device       Device
	Layout       Layout
	PinMemory    bool
	RequiresGrad bool
}

// What a loss operator takes as its Reduction.
const (
	ReductionNone = iota
	ReductionMean
	ReductionSum
)

// Element is a Go type that has a dtype.
type Element interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~float32 | ~float64 | ~complex64 | ~complex128
}

var dtypes = [...]Dtype{
	reflect.Bool: Bool, reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32,
	reflect.Int64: Int64, reflect.Int: Int64, reflect.Uint8: Uint8, reflect.Uint16: Uint16,
	reflect.Uint32: Uint32, reflect.Uint64: Uint64, reflect.Uint: Uint64, reflect.Float32: Float32,
	reflect.Float64: Float64, reflect.Complex64: Complex64, reflect.Complex128: Complex128,
}

// DtypeOf returns the dtype of a Go type.
func DtypeOf[T Element]() Dtype { return dtypes[reflect.TypeFor[T]().Kind()] }

// FromSlice copies data, in row-major order, into a tensor. With no shape it has one dimension.
func FromSlice[T Element](c *Context, data []T, shape ...int) Tensor {
	if shape == nil {
		shape = []int{len(data)}
	}
	return Tensor(core.FromMemory(c.core(), data, int32(DtypeOf[T]()), shape))
}

// CopyTo converts the elements to T, into a slice of exactly their number.
func CopyTo[T Element](c *Context, t Tensor, destination []T) error {
	core.Read(c.core(), core.Handle(t), int32(DtypeOf[T]()), destination)
	return c.Err()
}

// ToSlice returns the elements in row-major order, converted to T.
func ToSlice[T Element](c *Context, t Tensor) ([]T, error) {
	count := t.Numel(c)
	// A view can be larger than memory. Go would die of that, where the library refuses.
	if count > 1<<24 {
		Empty(c, []int{count}, EmptyOptions{Options: Options{Dtype: DtypeOf[T]()}}).Free()
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	data := make([]T, count)
	if err := CopyTo(c, t, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Item returns a tensor's only element, converted to T.
func Item[T Element](c *Context, t Tensor) (T, error) {
	item := core.ReadOne[T](c.core(), core.Handle(t), int32(DtypeOf[T]()))
	return item, c.Err()
}

// Shape returns the size of each dimension.
func (t Tensor) Shape(c *Context) []int { return core.Shape(c.core(), core.Handle(t)) }

// Subscript is an item of [Tensor.At] other than a number or a tensor. Its Step method gives a
// range a step.
type Subscript = core.Index

// Python's :, ... and None.
var (
	All      Subscript = core.Slice(nil, nil)
	Ellipsis Subscript = core.Ellipsis
	NewAxis  Subscript = core.NewAxis
)

// Span is Python's start:stop.
func Span(start, stop int) Subscript { return core.Slice(&start, &stop) }

// From is Python's start:.
func From(start int) Subscript { return core.Slice(&start, nil) }

// UpTo is Python's :stop.
func UpTo(stop int) Subscript { return core.Slice(nil, &stop) }

// At is Python's t[items]. An item is an integer, a bool, a [Tensor] or a [Subscript].
//
//go:noinline
func (t Tensor) At(c *Context, items ...any) Tensor {
	// Inlined into another package, this generic call would move the items to the heap.
	return core.GetItem(c.core(), t, items)
}

// SetAt is Python's t[items] = value, for a tensor or a number.
func (t Tensor) SetAt(c *Context, value any, items ...any) error {
	core.SetItem(c.core(), t, items, value)
	return c.Err()
}
