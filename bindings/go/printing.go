package torchc

// String returns the tensor as Python prints it.
func (t Tensor) String() string {
	return printed(t.IsNone(), func(c *Context) string { return t.Repr(c) })
}

// String returns the module as Python prints it.
func (m Module) String() string {
	return printed(m.IsNone(), func(c *Context) string { return m.Repr(c) })
}

// String returns the value as Python prints it.
func (v Value) String() string {
	return printed(v.IsNone(), func(c *Context) string { return v.Repr(c) })
}

func printed(isNone bool, repr func(*Context) string) string {
	if isNone {
		return "None"
	}
	c := NewContext()
	defer c.Close()
	text := repr(c)
	if err := c.Err(); err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}
