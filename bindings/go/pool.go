package torchc

import (
	"context"
	"runtime"
	"sync"

	"torchc/internal/core"
)

// Pool runs whole jobs on a fixed set of threads. Without one, goroutines take turns call by call.
// With one, you choose how many jobs run at once, and a job that still waits can be cancelled.
type Pool struct {
	jobs    chan func()
	closed  chan struct{}
	close   sync.Once
	workers sync.WaitGroup
}

// NewPool starts that many threads, and at least one. Each job's operators run in parallel too,
// so a few are enough.
func NewPool(threads int) *Pool {
	p := &Pool{jobs: make(chan func()), closed: make(chan struct{})}
	for range max(threads, 1) {
		p.workers.Go(p.work)
	}
	return p
}

func (p *Pool) work() {
	runtime.LockOSThread()
	replace := true // a job can end its goroutine, as testing.T.Fatal does
	defer func() {
		if replace {
			p.workers.Go(p.work)
		}
	}()
	for {
		select {
		case job := <-p.jobs:
			job()
		case <-p.closed:
			replace = false
			return
		}
	}
}

// Run is like the function [Run], on one of the pool's threads. Jobs start in the order in which
// they came. If ctx ends before the job has started, Run returns ctx's error. A panic in f goes on
// in the caller.
func (p *Pool) Run(ctx context.Context, f func(c *Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var err error = &Error{Kind: ErrRuntime, Message: "the job ended its goroutine"}
	panicked := make(chan any, 1)
	job := func() {
		defer func() { panicked <- recover() }()
		err = (*Context)(core.NewContext(true)).runOnce(f)
	}
	select {
	case p.jobs <- job:
	case <-ctx.Done():
		return ctx.Err()
	case <-p.closed:
		return &Error{Kind: ErrUnavailable, Message: "the pool is closed"}
	}
	if value := <-panicked; value != nil {
		panic(value)
	}
	return err
}

// Close waits for the jobs that have started, and ends the threads.
func (p *Pool) Close() {
	p.close.Do(func() { close(p.closed) })
	p.workers.Wait()
}
