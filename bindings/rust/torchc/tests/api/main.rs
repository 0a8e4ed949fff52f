//! One test program, since each costs a link. The tests that count handles are in memory.rs.

mod callbacks;
mod tensors;
mod training;
