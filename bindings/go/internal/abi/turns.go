package abi

// #include "callers.h"
import "C"

import (
	"runtime"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// Go starts a thread for each goroutine that is inside a C call, and each of those computes with
// workers and memory of its own. So calls take turns, and the rest wait as goroutines. Older work
// goes first, so that few requests are half done at any time.
const (
	fewestTurns = 2
	// Work that goes on for longer than this joins the back of the queue again.
	longestPrecedence = time.Second
)

var turns struct {
	taken atomic.Int32
	extra atomic.Int32 // beyond fewestTurns, since the cores have room for them
	lent  atomic.Int32 // in place of those that are stuck
	first atomic.Int64 // the place of the first waiter, or 0

	isExtraFresh atomic.Bool

	lock     sync.Mutex // for the rest
	queue    []waiter
	hasUsher bool
}

// Callbacks counts those that are running.
var Callbacks atomic.Int32

var mayAdmit = make(chan struct{}, 1)

var processStart = time.Now()

func now() int64 { return int64(time.Since(processStart)) + 1 }

type waiter struct {
	place    int64
	admitted chan struct{}
}

// Caller is a context's standing in the queue.
type Caller struct {
	IsExempt bool // something else bounds its calls
	place    atomic.Int64
	expiry   atomic.Int64 // of place
}

// EndWork gives up the caller's place, between two pieces of work.
func (c *Caller) EndWork() {
	if c.place.Load() != 0 {
		c.place.Store(0)
	}
}

func (c *Caller) currentPlace() int64 {
	place, expiry, moment := c.place.Load(), c.expiry.Load(), now()
	if place != 0 && moment < expiry {
		return place
	}
	c.place.Store(moment)
	c.expiry.Store(moment + int64(longestPrecedence))
	return moment
}

// Context is a call's first argument.
type Context struct {
	ID     uint64
	Caller *Caller
}

// Turn says whether a call took one.
type Turn bool

// Enter waits for a turn, if the call needs one.
func (c Context) Enter() Turn { return c.Caller.Enter() }

// Enter waits for a turn, unless the caller is nil or exempt.
func (c *Caller) Enter() Turn {
	if c == nil || c.IsExempt {
		return false
	}
	if first := turns.first.Load(); (first == 0 || c.currentPlace() <= first) && tryTake() {
		return true
	}
	// A callback works on the turn of the call that led to it.
	if Callbacks.Load() > 0 && C.torchc_go_has_turn() {
		return false
	}
	if !turns.isExtraFresh.Swap(true) {
		if count := int(C.torchc_go_thread_count()); count > 0 {
			turns.extra.Store(int32(max(runtime.GOMAXPROCS(0)/count-fewestTurns, 0)))
		}
	}
	place := c.currentPlace()
	began := now()
	<-enqueue(place)
	// Time in the queue does not count against it.
	c.expiry.Add(now() - began)
	return true
}

// Leave gives the turn back.
func (t Turn) Leave() {
	if !t {
		return
	}
	turns.taken.Add(-1)
	if turns.first.Load() != 0 {
		alertUsher()
	}
}

// IsCrowded reports whether calls are waiting.
func IsCrowded() bool { return turns.first.Load() != 0 }

// usualTurns is how many calls may compute at once.
func usualTurns() int32 { return fewestTurns + turns.extra.Load() }

func tryTake() bool {
	for {
		taken := turns.taken.Load()
		if taken >= usualTurns()+turns.lent.Load() {
			return false
		}
		if turns.taken.CompareAndSwap(taken, taken+1) {
			return true
		}
	}
}

func alertUsher() {
	select {
	case mayAdmit <- struct{}{}:
	default:
	}
}

func enqueue(place int64) <-chan struct{} {
	admitted := make(chan struct{})
	turns.lock.Lock()
	defer turns.lock.Unlock()
	index := sort.Search(len(turns.queue), func(i int) bool { return turns.queue[i].place > place })
	turns.queue = slices.Insert(turns.queue, index, waiter{place, admitted})
	turns.first.Store(turns.queue[0].place)
	if !turns.hasUsher {
		turns.hasUsher = true
		go usher()
	}
	alertUsher()
	return admitted
}

// usher hands out turns for as long as calls wait. Since that takes a moment, a goroutine that
// makes one short call after another mostly has its turn back first, and need not stop.
func usher() {
	var watch watch
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-mayAdmit:
		case <-ticker.C:
			turns.isExtraFresh.Store(false)
			if retire() {
				return
			}
			turns.lent.Store(watch.turnsToLend(usualTurns()))
		}
		admit()
	}
}

func admit() {
	turns.lock.Lock()
	defer turns.lock.Unlock()
	for len(turns.queue) > 0 && tryTake() {
		close(turns.queue[0].admitted)
		turns.queue = turns.queue[1:]
	}
	if len(turns.queue) == 0 {
		turns.first.Store(0)
	} else {
		turns.first.Store(turns.queue[0].place)
	}
}

// retire reports whether no call waits and none is stuck, and then leaves the post.
func retire() bool {
	turns.lock.Lock()
	defer turns.lock.Unlock()
	turns.hasUsher = len(turns.queue) > 0 || turns.lent.Load() > 0
	return !turns.hasUsher
}
