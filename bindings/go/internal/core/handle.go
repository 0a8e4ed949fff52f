package core

// #include <torchc.h>
import "C"

import (
	"runtime"
	"unsafe"
)

// Handle is what every handle type is made of. The library checks ids, so a stale copy is harmless.
type Handle struct {
	id    uint64
	owner *owner // nil if a scope owns it
}

// AnyHandle is every type that is declared as a Handle.
type AnyHandle interface {
	~struct {
		id    uint64
		owner *owner
	}
}

// failed is a failed call's result. It is never live, so it cannot pass for None in another context.
var failed = Handle{id: 1<<61 - 1}

// ID is the handle as C takes it.
func ID[H AnyHandle](handle H) uint64 { return Handle(handle).id }

func (h Handle) tensor() C.torchc_tensor { return C.torchc_tensor{C.uint64_t(h.id)} }

// KeepAlive keeps the collector from releasing the handles in values until this point.
func KeepAlive(values ...any) { runtime.KeepAlive(values) }

// Own takes a call's result.
func (c *Context) Own(id uint64) Handle {
	if id != 0 && c.depth.Load() > 0 {
		return Handle{id: id}
	}
	return c.ownUnscoped(id)
}

func (c *Context) ownUnscoped(id uint64) Handle {
	switch {
	case id != 0:
		return collected(id)
	case c.recordError():
		return Handle{}
	}
	return failed
}

// Free releases the handle.
func (h Handle) Free() { C.torchc_release(C.uint64_t(h.id)) }

// FreeAll releases each handle.
func FreeAll[H AnyHandle](handles []H) {
	for _, handle := range handles {
		Handle(handle).Free()
	}
}

func release(ids []uint64) {
	C.torchc_release_many((*C.uint64_t)(unsafe.SliceData(ids)), C.int64_t(len(ids)))
}

// derive owns the handle that a C function makes of h.
func (h Handle) derive(c *Context, function func(C.torchc_context, C.uint64_t) C.uint64_t) Handle {
	call := Borrow(c)
	id := function(call.raw(), C.uint64_t(h.id))
	runtime.KeepAlive(h.owner)
	return call.Own(uint64(id))
}

// Duplicate returns a second handle to the object.
func (h Handle) Duplicate(c *Context) Handle {
	return h.derive(c, func(ctx C.torchc_context, id C.uint64_t) C.uint64_t {
		return C.torchc_duplicate(ctx, id)
	})
}

// Wrap returns a value that holds the object.
func (h Handle) Wrap(c *Context) Handle {
	return h.derive(c, func(ctx C.torchc_context, id C.uint64_t) C.uint64_t {
		return C.torchc_value_from_handle(ctx, id).id
	})
}

// Unwrap returns the object that a value holds.
func (h Handle) Unwrap(c *Context) Handle {
	return h.derive(c, func(ctx C.torchc_context, id C.uint64_t) C.uint64_t {
		return C.torchc_value_to_handle(ctx, C.torchc_value{id})
	})
}

// Keep returns a second handle to the object, which the collector owns.
func (h Handle) Keep(c *Context) Handle {
	if h.id == 0 {
		return h
	}
	second := h.Duplicate(c)
	if second.owner != nil || second == failed {
		return second
	}
	C.torchc_scope_detach(c.always(), C.uint64_t(second.id))
	return collected(second.id)
}

// Produce frees every handle that build makes, except the one that it returns.
func (c *Context) Produce(build func() Handle) Handle {
	if !c.OpenScope() {
		return failed
	}
	defer c.CloseScope()
	result := build()
	if c.Failure() != nil || !c.Check(bool(C.torchc_scope_keep(c.raw(), C.uint64_t(result.id)))) {
		return failed
	}
	if c.depth.Load() == 1 {
		return collected(result.id)
	}
	return result
}

// LiveHandles counts the process's handles.
func LiveHandles() int { return int(C.torchc_live_handles()) }

// LiveBytes counts the process's tensor storage.
func LiveBytes() int { return int(C.torchc_live_bytes()) }
