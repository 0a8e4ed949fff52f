package torchc

// Record runs the profiler while it calls f. It returns f's error, or else the context's.
func (p Profiler) Record(c *Context, f func() error) error {
	if p.Start(c) == nil {
		defer c.restore(func() error { return p.Stop(c) })
	}
	return c.call(f)
}

// ProfilerRange calls f, as a named range of any profiler that is running. It returns f's error, or
// else the context's.
func ProfilerRange(c *Context, name string, f func() error) error {
	if id := ProfilerBeginRange(c, name); c.Err() == nil {
		defer c.restore(func() error { return ProfilerEndRange(c, id) })
	}
	return c.call(f)
}
