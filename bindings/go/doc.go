// Package torchc is PyTorch for Go, through libtorchc. Layers are in the package nn, optimizers in
// optim, and saved models in model.
//
// # Contexts and errors
//
// Every call takes a [Context], which holds the modes and the first error. After an error, calls
// do nothing, so a chain of them needs one check. Each goroutine uses its own context; handles
// work in any.
//
// # Memory
//
// What is made inside [Context.Scope] or [Run] is freed when that returns, unless it is kept with
// Keep. The garbage collector frees everything else.
//
// # Arguments
//
// Optional arguments are the fields of a struct, whose zero value has every default. A field is a
// pointer, written new(0.5), wherever zero is not the default. The zero handle is None. An
// argument of type any is converted by [ValueOf].
//
// An operator is a method if its first argument is a tensor. Its name has its overload, except
// for the usual one: Add, AddScalar. A name that ends in an underscore works in place.
package torchc
