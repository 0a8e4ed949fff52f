package torchc

import "torchc/internal/core"

// Context holds the first error, the warnings, the modes and the open scopes. It serves one
// goroutine at a time, on whichever threads that runs.
type Context core.Context

// NewContext returns a context with gradients on and no scope open.
func NewContext() *Context { return (*Context)(core.NewContext(false)) }

// Run calls f in a scope of a new context. It returns f's error, or else the context's.
func Run(f func(c *Context) error) error { return NewContext().runOnce(f) }

func (c *Context) runOnce(f func(c *Context) error) error {
	defer c.Close()
	return c.Scope(func() error { return f(c) })
}

func (c *Context) core() *core.Context { return (*core.Context)(c) }

// Close frees the context now, which the collector otherwise does.
func (c *Context) Close() { c.core().Close() }

// Err returns the first error, an [*Error], or nil. While there is one, calls do nothing.
func (c *Context) Err() error { return errorOf(c.core().Failure()) }

// TakeErr returns the first error and forgets it, so that calls work again.
func (c *Context) TakeErr() error { return errorOf(c.core().Clear()) }

// Warnings returns and forgets the warnings that calls have given.
func (c *Context) Warnings() []string { return c.core().Warnings() }

// Scope calls f, and then frees every handle that was made in this context meanwhile. It returns
// f's error, or else the context's.
func (c *Context) Scope(f func() error) error {
	if !c.core().OpenScope() {
		return c.Err()
	}
	defer c.core().EndWork(c.core().BeginWork())
	return c.call(f)
}

// NoGrad calls f without recording gradients. It returns f's error, or else the context's.
func (c *Context) NoGrad(f func() error) error {
	if c.IsGradEnabled() && c.SetGradEnabled(false) == nil {
		defer c.restore(func() error { return c.SetGradEnabled(true) })
	}
	return c.call(f)
}

// InferenceMode is a faster [Context.NoGrad], whose tensors can never enter autograd.
func (c *Context) InferenceMode(f func() error) error {
	if !c.IsInferenceMode() && c.SetInferenceMode(true) == nil {
		defer c.restore(func() error { return c.SetInferenceMode(false) })
	}
	return c.call(f)
}

// Autocast calls f with its operators on device, "cpu" or "cuda", in dtype where that is safe. It
// returns f's error, or else the context's.
func (c *Context) Autocast(device Device, dtype Dtype, f func() error) error {
	if before := core.Or(c.GetAutocast(device), 0); c.SetAutocast(device, dtype) == nil {
		defer c.restore(func() error { return c.SetAutocast(device, before) })
	}
	return c.call(f)
}

func (c *Context) call(f func() error) error {
	if f == nil {
		c.fail(ErrValue, "the function is nil")
	} else if err := f(); err != nil {
		return err
	}
	return c.Err()
}

// restore sets a mode even after an error, or the mode would outlast TakeErr.
func (c *Context) restore(set func() error) {
	failure := c.core().Clear()
	_ = set() // the context keeps its error
	c.core().Fail(failure)
}

// LiveHandles returns how many handles the process has, contexts among them.
func LiveHandles() int { return core.LiveHandles() }

// LiveBytes returns how many bytes of tensor storage the process has allocated.
func LiveBytes() int { return core.LiveBytes() }

// Collect frees every unreachable handle before it returns. It is never needed.
func Collect() { core.Collect() }
