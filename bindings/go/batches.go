package torchc

import "iter"

// Batches gives the batches of a new epoch, and stops at the context's first error. Each turn of
// the loop has a scope of its own, so what must outlive it needs Keep.
func (d DataLoader) Batches(c *Context) iter.Seq[[]Tensor] {
	return func(yield func([]Tensor) bool) {
		for more := d.BeginEpoch(c) == nil; more; {
			more = false
			_ = c.Scope(func() error { // the context keeps its error
				batch := d.Next(c)
				more = batch != nil && yield(batch)
				return nil
			})
		}
	}
}
