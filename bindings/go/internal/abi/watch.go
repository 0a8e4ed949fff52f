package abi

// #include "callers.h"
import "C"

import (
	"slices"
	"time"
)

const (
	watchInterval = 10 * time.Millisecond
	// A call is blocked once it has used next to no processor time in so many intervals in a row.
	intervalsToBlock = 3
	nextToNoTime     = watchInterval / 20
	longWait         = 250 * time.Millisecond
	longCall         = 2 * time.Second
)

type observation struct {
	activity      C.torchc_go_activity
	firstSeen     time.Time
	idleIntervals int
}

// A watch follows the calls that have a turn. Any of them may be waiting for a call that has none:
// in a callback, a process group or a lock.
type watch struct {
	last       map[*C.torchc_go_thread]observation
	forBlocked int // the turns that were lent for blocked calls
}

// turnsToLend gives how many calls may start beyond the usual number.
func (w *watch) turnsToLend(usual int32) int32 {
	var blocked, computing []time.Duration
	ofCallbacks := 0
	for _, call := range w.observe() {
		ofCallbacks += int(call.activity.turns) - 1
		if age := time.Since(call.firstSeen); call.idleIntervals >= intervalsToBlock {
			blocked = append(blocked, age)
		} else {
			computing = append(computing, age)
		}
	}
	return int32(ofCallbacks + w.forStuck(blocked, computing, int(usual)))
}

// forStuck takes the calls' ages. It gives a turn for each blocked call when nothing computes. While
// something does, the blocked may only be waiting for its lock, as each newcomer would, so they earn
// turns slowly. So do long calls, since a call can also wait by spinning.
func (w *watch) forStuck(blocked, computing []time.Duration, usual int) int {
	if len(computing) == 0 {
		w.forBlocked = len(blocked)
	} else {
		w.forBlocked = max(min(w.forBlocked, len(blocked)), earned(blocked, 0, longWait, 4))
	}
	return w.forBlocked + earned(computing, usual-1, longCall, 2)
}

// earned counts the calls, oldest first and from place on, that have lasted long enough. Each needs
// growth times as long as the one before.
func earned(ages []time.Duration, place int, needed, growth time.Duration) (count int) {
	slices.Sort(ages)
	slices.Reverse(ages)
	for ; place < len(ages) && ages[place] > needed; place++ {
		count++
		needed *= growth
	}
	return count
}

func (w *watch) observe() map[*C.torchc_go_thread]observation {
	calls := map[*C.torchc_go_thread]observation{}
	for thread := C.torchc_go_next(nil); thread != nil; thread = C.torchc_go_next(thread) {
		call := observation{activity: C.torchc_go_activity_of(thread), firstSeen: time.Now()}
		if call.activity.turns == 0 {
			continue
		}
		if last, ok := w.last[thread]; ok && last.activity.call == call.activity.call {
			call.firstSeen = last.firstSeen
			if time.Duration(call.activity.cpu_nanoseconds-last.activity.cpu_nanoseconds) < nextToNoTime {
				call.idleIntervals = last.idleIntervals + 1
			}
		}
		calls[thread] = call
	}
	w.last = calls
	return calls
}
