package torchc

import (
	"cmp"
	"fmt"
	"iter"
	"math/big"
	"reflect"
	"slices"
	"unsafe"

	"torchc/internal/abi"
	"torchc/internal/core"
)

// Tuple is Python's tuple. Any other slice is a list.
type Tuple []any

// Dict is Python's dict, in its order. A map is a dict in the order of its keys.
type Dict []Entry

// Entry is one item of a [Dict].
type Entry struct{ Key, Value any }

// The library's limit. Here it also ends a walk round a cycle.
const maxDepth = 200

// ValueOf converts Go data: nil, bools, numbers, *big.Int, strings, []byte, handles, dtypes, layouts,
// memory formats, devices, and slices, arrays, maps and pointers of those.
func ValueOf(c *Context, data any) Value {
	switch data.(type) {
	case nil, Value, Tensor: // these make no handle but the result
		return encode(c, data, 0)
	}
	return Value(c.core().Produce(func() core.Handle { return core.Handle(encode(c, data, 0)) }))
}

func encode(c *Context, data any, depth int) Value {
	if depth > 2*maxDepth {
		c.fail(ErrValue, "the data nests more than %d deep, or contains itself", maxDepth)
	}
	if c.core().Failure() != nil {
		return Value{}
	}
	switch data := data.(type) {
	case nil:
		return ValueNone(c)
	case Value:
		if data.IsNone() {
			return ValueNone(c)
		}
		return Value(core.Handle(data).Duplicate(c.core()))
	case Tensor:
		if data.IsNone() {
			return ValueNone(c)
		}
		return ValueFromTensor(c, data)
	case []byte:
		return Value(core.FromBytes(c.core(), data, false))
	case *big.Int:
		if data == nil {
			return ValueNone(c)
		}
		return ValueFromDigits(c, data.String())
	case Dtype:
		return ValueFromDtype(c, data)
	case Layout:
		return ValueFromLayout(c, data)
	case MemoryFormat:
		return ValueFromMemoryFormat(c, data)
	case Device:
		return ValueFromDevice(c, data)
	case Tuple:
		return sequence(c, abi.Torchc_value_tuple, reflect.ValueOf(data), depth)
	case Dict:
		keys, items := make([]any, len(data)), make([]any, len(data))
		for i, entry := range data {
			keys[i], items[i] = encode(c, entry.Key, depth+1), encode(c, entry.Value, depth+1)
		}
		return ValueDict(c, keys, items...)
	}
	return encodeByKind(c, reflect.ValueOf(data), depth)
}

func encodeByKind(c *Context, data reflect.Value, depth int) Value {
	switch kind := data.Kind(); {
	case kind == reflect.Bool || data.CanInt() || data.CanUint() || data.CanFloat() || data.CanComplex():
		return ValueFromScalar(c, data.Interface())
	case kind == reflect.String:
		return Value(core.FromBytes(c.core(), []byte(data.String()), true))
	case kind == reflect.Slice || kind == reflect.Array:
		return sequence(c, abi.Torchc_value_list, data, depth)
	case kind == reflect.Map:
		return encode(c, sortedEntries(data), depth)
	case kind == reflect.Pointer && data.IsNil():
		return ValueNone(c)
	case kind == reflect.Pointer:
		return encode(c, data.Elem().Interface(), depth+1)
	case data.CanConvert(reflect.TypeFor[core.Handle]()):
		if data.IsZero() {
			return ValueNone(c)
		}
		return Value(data.Convert(reflect.TypeFor[core.Handle]()).Interface().(core.Handle).Wrap(c.core()))
	}
	c.fail(ErrType, "a value cannot hold a %v", data.Type())
	return Value{}
}

// sequence makes a list or a tuple. Their wrappers would convert each item a second time.
func sequence(c *Context, join func(abi.Context, unsafe.Pointer, int) uint64, list reflect.Value, depth int) Value {
	items := make([]Value, list.Len())
	for i := range items {
		items[i] = encode(c, list.Index(i).Interface(), depth+1)
	}
	call := core.Begin(c.core())
	defer call.End()
	return Value(call.Own(join(call.ID(), core.IDs(call, items), len(items))))
}

// sortedEntries gives a map an order, so that the same data makes the same file.
func sortedEntries(data reflect.Value) Dict {
	entries := make(Dict, 0, data.Len())
	for key, item := range data.Seq2() {
		entries = append(entries, Entry{key.Interface(), item.Interface()})
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		if x, y := reflect.ValueOf(a.Key), reflect.ValueOf(b.Key); x.CanInt() && y.CanInt() {
			return cmp.Compare(x.Int(), y.Int())
		}
		return cmp.Compare(fmt.Sprint(a.Key), fmt.Sprint(b.Key))
	})
	return entries
}

// Items returns the items of a list, a tuple or a dict.
func (v Value) Items(c *Context) []Value {
	items := make([]Value, v.Length(c))
	for i := range items {
		items[i] = v.At(c, i)
	}
	return items
}

// Entries gives the keys and items of a dict whose keys are strings, such as a state dict.
func (v Value) Entries(c *Context) iter.Seq2[string, Value] {
	count := v.Length(c)
	return func(yield func(string, Value) bool) {
		for i := range count {
			key := v.KeyAt(c, i)
			name, item := key.ToString(c), v.At(c, i)
			key.Free()
			if c.Err() != nil || !yield(name, item) {
				return
			}
		}
	}
}

// ToString returns what a string, bytes or a device holds.
func (v Value) ToString(c *Context) string { return core.Contents(c.core(), core.Handle(v)) }

// Decode undoes [ValueOf]. It gives nil, a bool, an int, a uint64 (from 2^63), a *big.Int (past 64
// bits), a float64, a complex128, a string, a []byte, a [Tensor], a [Dtype], a [Layout], a
// [MemoryFormat], a [Device], a []any, a [Tuple] or a [Dict]. An object such as a module stays a Value.
//
// These types have no place for a value's [Value.Origin]. To change a loaded file and lose nothing,
// use [Value.With], or keep its parts as Values.
func (v Value) Decode(c *Context) any {
	if v.IsNone() {
		return nil
	}
	switch v.GetKind(c) {
	case ValueKindBool, ValueKindInt, ValueKindUint, ValueKindFloat, ValueKindComplex:
		return v.ToScalar(c)
	case ValueKindString:
		if v.TypeName(c) == "int" {
			number, _ := new(big.Int).SetString(v.ToString(c), 10)
			return number
		}
		return v.ToString(c)
	case ValueKindBytes:
		return []byte(v.ToString(c))
	case ValueKindTensor:
		return v.ToTensor(c)
	case ValueKindDtype:
		return v.ToDtype(c)
	case ValueKindLayout:
		return v.ToLayout(c)
	case ValueKindMemoryFormat:
		return v.ToMemoryFormat(c)
	case ValueKindDevice:
		return Device(v.ToString(c))
	case ValueKindList:
		return v.decodeEach(c, Value.At)
	case ValueKindTuple:
		return Tuple(v.decodeEach(c, Value.At))
	case ValueKindDict:
		items := v.decodeEach(c, Value.At)
		dict := make(Dict, len(items))
		for i, key := range v.decodeEach(c, Value.KeyAt) {
			dict[i] = Entry{key, items[i]}
		}
		return dict
	case ValueKindObject:
		return ValueOf(c, v)
	}
	return nil
}

func (v Value) decodeEach(c *Context, at func(Value, *Context, int) Value) []any {
	items := make([]any, v.Length(c))
	for i := range items {
		item := at(v, c, i)
		items[i] = item.Decode(c)
		item.Free()
	}
	return items
}
