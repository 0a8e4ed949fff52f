//! The declarations of `torchc.h`, made by bindgen. The header is their manual, and the `torchc`
//! crate is the safe way to use them.
#![no_std]
#![allow(non_camel_case_types, non_snake_case)]

#[rustfmt::skip]
mod generated;

pub use generated::*;
