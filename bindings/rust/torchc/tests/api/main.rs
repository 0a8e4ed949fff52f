//! One test program, since each costs a link. Tests that others would disturb have their own.

mod callbacks;
mod safety;
mod tensors;
mod training;
