package torchc

import (
	"errors"
	"runtime/debug"

	"torchc/internal/core"
)

// Func is a function that the library calls. It must use the context that it is given, which is
// in a scope that ends with the call. Its result is converted by [ValueOf]. Its error, or a
// [*PanicError], becomes the cause of the error of the call that led to it.
//
// The library keeps a Func for as long as the module or tensor that has it, so one that captures
// that same object's handle outside any scope must be freed with Free.
type Func func(c *Context, arguments []Value) (any, error)

// ForwardFunc makes a module's forward of a function from one tensor to another.
func ForwardFunc(forward func(c *Context, module Module, input Tensor) Tensor) Func {
	return func(c *Context, arguments []Value) (any, error) {
		return forward(c, arguments[0].ToModule(c), arguments[1].At(c, 0).ToTensor(c)), nil
	}
}

// NewCallback hands f to the library. Functions that take a [Func] do that themselves.
func NewCallback(c *Context, f Func) Callback {
	if f == nil {
		c.fail(ErrValue, "the function is nil")
	}
	return Callback(core.NewCallback(c.core(), f.run))
}

func (f Func) run(inner *core.Context, arguments core.Handle) core.Handle {
	c := (*Context)(inner)
	defer func() {
		// A panic must not unwind through the library's frames.
		if value := recover(); value != nil {
			c.failWith(&PanicError{value, debug.Stack()})
		}
	}()
	result, err := f(c, Value(arguments).Items(c))
	if err != nil {
		c.failWith(err)
	}
	return core.Handle(ValueOf(c, result))
}

// failWith replaces the context's error.
func (c *Context) failWith(cause error) {
	kind := ErrRuntime
	if known, ok := errors.AsType[*Error](cause); ok && known.Kind != ErrNone {
		kind = known.Kind
	}
	c.core().Clear()
	c.core().Fail(&core.Failure{Kind: int32(kind), Message: cause.Error(), Cause: cause})
}
