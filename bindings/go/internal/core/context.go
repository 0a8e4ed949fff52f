// Package core is what the generated wrappers stand on: contexts, handles, and the conversion of
// arguments and results.
package core

// #cgo pkg-config: torchc
// #include <torchc.h>
import "C"

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"torchc/internal/abi"
)

// Failure is a context's error.
type Failure struct {
	Kind    int32
	Message string
	Cause   error // what a callback returned
}

var (
	unusable  = &Failure{Kind: C.TORCHC_ERROR_HANDLE, Message: "the context is nil"}
	contended = &Failure{Kind: C.TORCHC_ERROR_HANDLE, Message: "two calls used this context at " +
		"once; give each goroutine its own, and in a callback use the context that it was given"}
)

// Context is a library context.
type Context struct {
	handle    Handle
	caller    abi.Caller
	failure   atomic.Pointer[Failure]
	depth     atomic.Int32 // of open scopes
	turnStart atomic.Int64 // for yieldIfDue
	clearing  sync.Mutex   // keeps the library's message valid while it is copied

	// The rest belongs to whoever has set busy. C reads arguments from scratch, since anything of
	// the caller's would have to move to the heap.
	busy        atomic.Bool
	scratch     []uint64
	pinner      runtime.Pinner
	temporaries []uint64
	tidy        bool // whether the last two hold anything
}

// NewContext makes a context that the collector frees. An exempt one never waits for a turn.
func NewContext(isExempt bool) *Context {
	startLibrary()
	c := &Context{caller: abi.Caller{IsExempt: isExempt}}
	turn := c.caller.Enter()
	id := uint64(C.torchc_context_new().id)
	turn.Leave()
	c.handle = collected(id)
	return c
}

// The first context takes a while, and each goroutine that waited for it in C would hold a thread.
var startLibrary = sync.OnceFunc(func() { C.torchc_release(C.torchc_context_new().id) })

// Close frees the context.
func (c *Context) Close() {
	if c != nil {
		c.handle.Free()
	}
}

// Borrow is a Begin without an End, for a call that needs no scratch. It spares two atomic writes,
// and leaves it to the library to notice a second caller.
func Borrow(c *Context) *Context {
	if c == nil {
		return refuse(c)
	}
	return c
}

// Begin takes the context for one call. If it cannot, it returns one in which calls do nothing.
func Begin(c *Context) *Context {
	if c != nil && c.busy.CompareAndSwap(false, true) {
		return c
	}
	return refuse(c)
}

func refuse(c *Context) *Context {
	if c != nil {
		c.failure.CompareAndSwap(nil, contended)
	}
	return &Context{}
}

// End gives the context back.
func (c *Context) End() {
	if c.tidy {
		c.tidyUp()
	}
	c.scratch = c.scratch[:0]
	c.busy.Store(false)
}

func (c *Context) tidyUp() {
	c.pinner.Unpin()
	release(c.temporaries)
	c.temporaries, c.tidy = c.temporaries[:0], false
}

func (c *Context) releaseAtEnd(id uint64) uint64 {
	c.temporaries, c.tidy = append(c.temporaries, id), true
	return id
}

// ID is the context to pass to C: the null one after a failure, so that the call does nothing.
func (c *Context) ID() abi.Context {
	if c.failure.Load() != nil {
		return abi.Context{}
	}
	return abi.Context{ID: c.handle.id, Caller: &c.caller}
}

func (c *Context) raw() C.torchc_context { return C.torchc_context{C.uint64_t(c.ID().ID)} }

// always is for clean-up, which also runs after a failure.
func (c *Context) always() C.torchc_context { return C.torchc_context{C.uint64_t(c.handle.id)} }

// Check reports whether the call succeeded, and keeps the library's error if not.
func (c *Context) Check(ok bool) bool { return ok || c.recordError() }

// recordError reports true if there is none: the result was None.
func (c *Context) recordError() bool {
	if c.failure.Load() != nil {
		return false
	}
	c.clearing.Lock()
	defer c.clearing.Unlock()
	ctx := c.always()
	kind := int32(C.torchc_error_get_kind(ctx))
	if kind == C.TORCHC_ERROR_NONE {
		return true
	}
	failure := &Failure{
		Kind:    kind,
		Message: C.GoString(C.torchc_error_message(ctx)),
		Cause:   takeCause(uint64(C.torchc_error_tag(ctx))),
	}
	// The library says the same of a busy context as of the null one.
	if C.torchc_is_live(ctx.id) && failure.Message == C.GoString(C.torchc_error_message(C.torchc_context{})) {
		failure = contended
	}
	c.Fail(failure)
	return false
}

// Fail keeps an error unless there is one already. It needs no Begin.
func (c *Context) Fail(failure *Failure) {
	if c != nil {
		c.failure.CompareAndSwap(nil, failure)
	}
}

// refuseArgument fails a call that has begun, and has already passed its ID.
func (c *Context) refuseArgument(kind int32, message string) {
	c.Fail(&Failure{Kind: kind, Message: message})
	setError(c.always(), kind, message, 0)
}

func setError(ctx C.torchc_context, kind int32, message string, tag uint64) {
	text := append([]byte(strings.ReplaceAll(message, "\x00", `\0`)), 0)
	C.torchc_error_set(ctx, C.torchc_error_kind(kind), (*C.char)(unsafe.Pointer(&text[0])), C.uint64_t(tag))
}

// Failure returns the first error, or nil.
func (c *Context) Failure() *Failure {
	if c == nil {
		return unusable
	}
	return c.failure.Load()
}

// Clear forgets the error, and returns it.
func (c *Context) Clear() *Failure {
	if c == nil || c.failure.Load() == nil {
		return c.Failure()
	}
	c.clearing.Lock()
	defer c.clearing.Unlock()
	C.torchc_error_clear(c.always())
	return c.failure.Swap(nil)
}

// OpenScope reports whether it opened one.
func (c *Context) OpenScope() bool {
	call := Borrow(c)
	turn := call.caller.Enter()
	opened := bool(C.torchc_scope_open(call.always()))
	turn.Leave()
	if opened {
		call.depth.Add(1)
	}
	call.Check(opened)
	return opened
}

// CloseScope closes what OpenScope opened.
func (c *Context) CloseScope() {
	c.depth.Add(-1)
	defer c.caller.Enter().Leave()
	c.Check(bool(C.torchc_scope_close(c.always())))
}

// Warnings takes the warnings that the context has kept.
func (c *Context) Warnings() (all []string) {
	call := Begin(c)
	defer call.End()
	for {
		text := C.torchc_warning_take(call.always())
		if text == nil {
			return all
		}
		all = append(all, C.GoString(text))
	}
}
