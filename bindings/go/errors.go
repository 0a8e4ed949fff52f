package torchc

import (
	"fmt"

	"torchc/internal/core"
)

// Error is why a call failed. errors.Is(err, ErrIndex) tests its kind.
type Error struct {
	Kind    ErrorKind
	Message string
	Cause   error // what a callback returned, if that was the reason
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool { return target == error(e.Kind) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Error lets a kind be the target of errors.Is.
func (e ErrorKind) Error() string { return e.String() + " error" }

// PanicError is the cause of an [Error] when a callback panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("a callback panicked: ", e.Value) }

func errorOf(failure *core.Failure) error {
	if failure == nil {
		return nil
	}
	return &Error{ErrorKind(failure.Kind), failure.Message, failure.Cause}
}

func (c *Context) fail(kind ErrorKind, format string, values ...any) {
	c.core().Fail(&core.Failure{Kind: int32(kind), Message: fmt.Sprintf(format, values...)})
}
