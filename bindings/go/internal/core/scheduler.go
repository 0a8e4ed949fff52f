package core

import (
	"runtime"
	"sync/atomic"
	"time"

	"torchc/internal/abi"
)

// Go's monitor thread preempts a goroutine that has run for 10 ms. If that one is mostly in C, the
// monitor then polls every 20 µs, and each poll stalls a whole team of LibTorch's threads.
const (
	preemptedAfter = 10 * time.Millisecond
	longestTurn    = 4 * time.Millisecond
)

var processStart = time.Now()

var isAThreadLocked atomic.Bool

// BeginWork follows the opening of a user's scope, and reports whether it has locked the thread.
// That is only for speed: a goroutine that moves on leaves its thread's OpenMP workers spinning.
// But one that waits keeps a locked thread from all others, so only one at a time may.
func (c *Context) BeginWork() (isLocked bool) {
	if c.depth.Load() == 1 && !abi.IsCrowded() && isAThreadLocked.CompareAndSwap(false, true) {
		runtime.LockOSThread()
		isLocked = true
	}
	c.yieldIfDue()
	return isLocked
}

// EndWork closes that scope.
func (c *Context) EndWork(isLocked bool) {
	c.CloseScope()
	if isLocked {
		runtime.UnlockOSThread()
		isAThreadLocked.Store(false)
	}
	if c.depth.Load() == 0 {
		c.caller.EndWork()
	}
}

// yieldIfDue lets the scheduler run before it has to insist, unless it is too late for that.
func (c *Context) yieldIfDue() {
	now := time.Since(processStart)
	turn := now - time.Duration(c.turnStart.Load())
	if turn < longestTurn {
		return
	}
	c.turnStart.Store(int64(now))
	if turn < preemptedAfter {
		runtime.Gosched()
	}
}
