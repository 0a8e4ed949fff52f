//! One test program, since each costs a link. The tests that count handles are in memory.rs.

mod callbacks;
mod capture;
mod tensors;
mod training;
