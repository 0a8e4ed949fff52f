package abi

import (
	"slices"
	"testing"
	"time"
)

func calls(count int, age time.Duration) []time.Duration {
	return slices.Repeat([]time.Duration{age}, count)
}

func TestCallsThatWaitBesideOneThatComputesEarnFewTurns(t *testing.T) {
	computing := calls(1, time.Millisecond)
	for _, each := range []struct {
		name               string
		blocked, computing []time.Duration
		want               int
	}{
		{"briefly, for a lock", calls(50, 100*time.Millisecond), computing, 0},
		{"for two seconds", calls(50, 2*time.Second), computing, 2},
		{"with nothing computing", calls(50, 100*time.Millisecond), nil, 50},
	} {
		if got := new(watch).forStuck(each.blocked, each.computing, fewestTurns); got != each.want {
			t.Errorf("waiting %s: %d turns were lent, want %d", each.name, got, each.want)
		}
	}
}
