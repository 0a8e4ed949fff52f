package core

// #include <torchc.h>
//
// torchc_value torchcGoCall(torchc_context ctx, torchc_value arguments, uintptr_t function);
// void torchcGoDrop(uintptr_t function);
//
// static torchc_value call_go(torchc_context ctx, torchc_value arguments, void* function) {
//   return torchcGoCall(ctx, arguments, (uintptr_t)function);
// }
// static void drop_go(void* function) { torchcGoDrop((uintptr_t)function); }
// static inline torchc_callback new_callback(torchc_context ctx, uintptr_t function) {
//   return torchc_callback_new(ctx, call_go, (void*)function, drop_go);
// }
import "C"

import (
	"runtime/cgo"
	"sync"

	"torchc/internal/abi"
)

// Function is a callback. It returns a value made in c, or fails c. It must not panic.
type Function func(c *Context, arguments Handle) Handle

// NewCallback hands a function to the library, which keeps it for as long as it needs.
func NewCallback(c *Context, function Function) Handle {
	call := Begin(c)
	defer call.End()
	return call.Own(uint64(C.new_callback(call.raw(), C.uintptr_t(cgo.NewHandle(function))).id))
}

//export torchcGoCall
func torchcGoCall(ctx C.torchc_context, arguments C.torchc_value, function C.uintptr_t) C.torchc_value {
	abi.Callbacks.Add(1)
	defer abi.Callbacks.Add(-1)
	// The library closes this scope, after it has read the result.
	c := &Context{handle: Handle{id: uint64(ctx.id)}, caller: abi.Caller{IsExempt: true}}
	c.OpenScope()
	result := cgo.Handle(function).Value().(Function)(c, Handle{id: uint64(arguments.id)})
	if failure := c.Clear(); failure != nil {
		setError(ctx, failure.Kind, failure.Message, keepCause(failure.Cause))
		return C.torchc_value{}
	}
	return value(result.id)
}

//export torchcGoDrop
func torchcGoDrop(function C.uintptr_t) { cgo.Handle(function).Delete() }

// Errors wait here, under their tags, while the library unwinds. It may drop one on the way, so
// the oldest is forgotten; its kind and message would still arrive.
const maxCauses = 4096

var causes struct {
	sync.Mutex
	byTag   map[uint64]error
	lastTag uint64
}

func keepCause(cause error) uint64 {
	if cause == nil {
		return 0
	}
	causes.Lock()
	defer causes.Unlock()
	if causes.byTag == nil {
		causes.byTag = map[uint64]error{}
	}
	causes.lastTag++
	causes.byTag[causes.lastTag] = cause
	delete(causes.byTag, causes.lastTag-maxCauses)
	return causes.lastTag
}

func takeCause(tag uint64) error {
	causes.Lock()
	defer causes.Unlock()
	defer delete(causes.byTag, tag)
	return causes.byTag[tag]
}
