package torchc_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"torchc"
	"torchc/nn"
)

// onAnotherThread runs f on a thread that this goroutine is not on.
func onAnotherThread(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}

func TestModesFollowTheContextAndNotTheThread(t *testing.T) {
	c, other := newContext(t), newContext(t)
	x := leaf(c, 1)
	c.NoGrad(func() error {
		onAnotherThread(func() { equal(t, x.Exp(c).RequiresGrad(c), false) })
		equal(t, x.Exp(other).RequiresGrad(other), true)
		return nil
	})
	equal(t, x.Exp(c).RequiresGrad(c), true)
}

func TestGoroutinesShareAModel(t *testing.T) {
	c := newContext(t)
	model := nn.Linear(c, 1, 1)
	model.LoadStateDict(c, map[string]torchc.Tensor{"weight": floats(c, 2).View(c, 1, 1), "bias": floats(c, 1)})
	var all sync.WaitGroup
	for i := range 32 {
		all.Go(func() {
			c := torchc.NewContext()
			for range 50 {
				got, err := torchc.Item[int](c, model.Forward(c, floats(c, float32(i))))
				equal(t, []any{got, err}, []any{2*i + 1, nil})
			}
			torchc.Collect()
		})
	}
	all.Wait()
}

func TestASharedContextIsAnError(t *testing.T) {
	c := newContext(t)
	x := floats(c, 1)
	misuse := torchc.ForwardFunc(func(_ *torchc.Context, _ torchc.Module, input torchc.Tensor) torchc.Tensor {
		onAnotherThread(func() { x.Neg(c) })
		return input
	})
	torchc.NewModule(c, torchc.ModuleNewOptions{Forward: misuse}).Forward(c, x)
	failed(t, c, torchc.ErrHandle, "at once")
}

func TestGoroutinesThatShareAContextGetAnErrorOrTheRightResult(t *testing.T) {
	shared := torchc.NewContext()
	x := floats(shared, 1, 2)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 2000 {
				sum, err := torchc.Item[int](shared, x.Add(shared, x).Reshape(shared, 2, 1).Sum(shared))
				if err == nil && sum != 6 || err != nil && !errors.Is(err, torchc.ErrHandle) {
					t.Errorf("got %d and %v", sum, err)
				}
			}
		})
	}
	all.Wait()
}

func TestAPoolKeepsToItsThreads(t *testing.T) {
	pool := torchc.NewPool(2)
	defer pool.Close()
	before := settledHandles()
	var threads sync.Map
	var all sync.WaitGroup
	for range 200 {
		all.Go(func() {
			equal(t, pool.Run(t.Context(), func(c *torchc.Context) error {
				threads.Store(syscall.Gettid(), true)
				equal(t, leaf(c, 1).Exp(c).RequiresGrad(c), true)
				return c.SetGradEnabled(false)
			}), nil)
		})
	}
	all.Wait()
	count := 0
	for range threads.Range {
		count++
	}
	equal(t, count <= 2, true)
	equal(t, torchc.LiveHandles(), before)
}

func TestAPoolOutlivesItsJobs(t *testing.T) {
	pool := torchc.NewPool(1)
	nothing := func(*torchc.Context) error { return nil }
	func() {
		defer func() { equal(t, recover(), "stop") }()
		pool.Run(t.Context(), func(*torchc.Context) error { panic("stop") })
	}()
	err := pool.Run(t.Context(), func(*torchc.Context) error { runtime.Goexit(); return nil })
	equal(t, errors.Is(err, torchc.ErrRuntime), true)

	waiting, cancel := context.WithCancel(t.Context())
	equal(t, pool.Run(t.Context(), func(*torchc.Context) error {
		go cancel()
		return pool.Run(waiting, nothing)
	}), context.Canceled)

	pool.Close()
	equal(t, errors.Is(pool.Run(t.Context(), nothing), torchc.ErrUnavailable), true)
}
