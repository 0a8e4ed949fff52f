package core

// #include <torchc.h>
import "C"

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Go's int stands for int64_t throughout, so this must not compile where it is narrower.
const _ = uint(unsafe.Sizeof(int(0)) - 8)

// plain is what C can read in place.
type plain interface {
	~bool | ~byte | ~int | ~int32 | ~uint64 | ~float64 | Scalar | C.torchc_index_item
}

// allocate returns zeroed room that lasts until End. It is never nil.
func allocate[T plain](c *Context, count int) []T {
	words := count*int(unsafe.Sizeof(*new(T)))/8 + 1
	if cap(c.scratch)-len(c.scratch) < words {
		c.scratch = make([]uint64, 0, max(words, 2*cap(c.scratch), 16))
	}
	start := len(c.scratch)
	c.scratch = c.scratch[:start+words]
	clear(c.scratch[start:])
	return unsafe.Slice((*T)(unsafe.Pointer(&c.scratch[start])), count)
}

func address[T any](items []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(items)) }

// Out is room for one result.
func Out[T plain](c *Context) *T { return &allocate[T](c, 1)[0] }

// One returns the options that were given, or else the defaults.
func One[T any](c *Context, options []T) (one T) {
	if len(options) == 1 {
		return options[0]
	}
	if len(options) > 1 {
		c.Fail(tooManyOptions)
	}
	return one
}

var tooManyOptions = &Failure{Kind: C.TORCHC_ERROR_VALUE, Message: "pass at most one options struct"}

// Or returns what was given, or else the default.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

// Optional passes nil as NULL.
func Optional[T plain](c *Context, value *T) unsafe.Pointer {
	if value == nil {
		return nil
	}
	room := Out[T](c)
	*room = *value
	return unsafe.Pointer(room)
}

// OptionalEnum passes zero as NULL.
func OptionalEnum[T ~int32](c *Context, value T) unsafe.Pointer {
	if value == 0 {
		return nil
	}
	return Optional(c, &value)
}

// List passes numbers or enums.
func List[T plain](c *Context, items []T) unsafe.Pointer {
	room := allocate[T](c, len(items))
	copy(room, items)
	return address(room)
}

// IDs passes handles.
func IDs[H AnyHandle](c *Context, handles []H) unsafe.Pointer {
	room := allocate[uint64](c, len(handles))
	for i, handle := range handles {
		room[i] = ID(handle)
	}
	return address(room)
}

// LenOrDefault passes a nil list as the default.
func LenOrDefault[T any](items []T) int {
	if items == nil {
		return C.TORCHC_DEFAULT_LENGTH
	}
	return len(items)
}

// LenOrNone passes a nil list as None.
func LenOrNone[T any](items []T) int {
	if items == nil {
		return C.TORCHC_NONE_LENGTH
	}
	return len(items)
}

// Map makes a handle of each item.
func Map[Ctx, T any, H AnyHandle](c Ctx, items []T, convert func(Ctx, T) H) []H {
	handles := make([]H, len(items))
	for i, item := range items {
		handles[i] = convert(c, item)
	}
	return handles
}

// Text passes a string. C would end it at a NUL, and so open some other file.
func (c *Context) Text(text string) unsafe.Pointer {
	if strings.IndexByte(text, 0) >= 0 {
		c.refuseArgument(C.TORCHC_ERROR_VALUE, fmt.Sprintf("the string %.64q holds a NUL", strings.Clone(text)))
	}
	room := allocate[byte](c, len(text)+1)
	copy(room, text)
	return address(room)
}

// OptionalText passes nil as NULL.
func (c *Context) OptionalText(text *string) unsafe.Pointer {
	if text == nil {
		return nil
	}
	return c.Text(*text)
}

// Device passes "" as NULL.
func (c *Context) Device(name string) unsafe.Pointer {
	if name == "" {
		return nil
	}
	return c.Text(name)
}

// Texts passes strings.
func Texts[T ~string](c *Context, texts []T) unsafe.Pointer {
	pointers := make([]unsafe.Pointer, len(texts))
	for i, text := range texts {
		pointers[i] = c.Text(string(text))
		c.pinner.Pin(pointers[i])
		c.tidy = true
	}
	return address(pointers)
}

// Scalar is a number as C has it.
type Scalar C.torchc_scalar

func (c *Context) scalarOf(number any) Scalar {
	switch value := reflect.ValueOf(number); {
	case value.CanFloat():
		return Scalar{kind: C.TORCHC_SCALAR_FLOAT, real: C.double(value.Float())}
	case value.CanInt():
		return Scalar{kind: C.TORCHC_SCALAR_INT, integer: C.int64_t(value.Int())}
	case value.CanUint():
		return Scalar{kind: C.TORCHC_SCALAR_UINT, integer: C.int64_t(value.Uint())}
	case value.CanComplex():
		z := value.Complex()
		return Scalar{kind: C.TORCHC_SCALAR_COMPLEX, real: C.double(real(z)), imag: C.double(imag(z))}
	case value.Kind() == reflect.Bool && value.Bool():
		return Scalar{kind: C.TORCHC_SCALAR_BOOL, integer: 1}
	case value.Kind() == reflect.Bool:
		return Scalar{kind: C.TORCHC_SCALAR_BOOL}
	}
	c.refuseArgument(C.TORCHC_ERROR_TYPE, fmt.Sprint("expected a number or a bool, not ", reflect.TypeOf(number)))
	return Scalar{}
}

// Scalar passes a number of any Go type, and nil as NULL.
func (c *Context) Scalar(number any) unsafe.Pointer {
	if number == nil {
		return nil
	}
	return c.presentScalar(number)
}

func (c *Context) presentScalar(number any) unsafe.Pointer {
	scalar := c.scalarOf(number)
	return Optional(c, &scalar)
}

// Scalars passes numbers of any Go types.
func Scalars[T any](c *Context, numbers []T) unsafe.Pointer {
	room := allocate[Scalar](c, len(numbers))
	for i, number := range numbers {
		room[i] = c.scalarOf(number)
	}
	return address(room)
}

// Options passes a factory's options, as a handle that lasts until End.
func (c *Context) Options(dtype int32, device string, layout int32, pinMemory, requiresGrad bool) uint64 {
	if dtype == 0 && device == "" && layout == 0 && !pinMemory && !requiresGrad {
		return 0
	}
	return c.releaseAtEnd(uint64(C.torchc_options_new(c.raw(), (*C.torchc_dtype)(OptionalEnum(c, dtype)),
		(*C.char)(c.Device(device)), (*C.torchc_layout)(OptionalEnum(c, layout)),
		C.bool(pinMemory), C.bool(requiresGrad)).id))
}
