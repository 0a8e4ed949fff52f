//! Operators. Each gives a `Result`, which a tensor or a `Scalar` can be combined with in turn.

use crate::prelude::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

macro_rules! implement {
    ($trait:ident $method:ident, |$left:ident: $left_type:ty, $right:ident: $right_type:ty| $body:expr) => {
        impl $trait<$right_type> for $left_type {
            type Output = Result<Tensor>;

            #[inline]
            fn $method(self, $right: $right_type) -> Result<Tensor> {
                let $left = self;
                $body
            }
        }
    };
}

macro_rules! binary {
    ($($trait:ident $method:ident: $tensors:ident, $scalar:ident, $($number:ty)*;)*) => {$(
        implement!($trait $method, |a: &Tensor, b: &Tensor| Tensor::$tensors(a, b));
        implement!($trait $method, |a: &Tensor, b: Tensor| Tensor::$tensors(a, &b));
        implement!($trait $method, |a: &Tensor, b: Result<Tensor>| Tensor::$tensors(a, &b?));
        implement!($trait $method, |a: Tensor, b: &Tensor| Tensor::$tensors(&a, b));
        implement!($trait $method, |a: Tensor, b: Tensor| Tensor::$tensors(&a, &b));
        implement!($trait $method, |a: Tensor, b: Result<Tensor>| Tensor::$tensors(&a, &b?));
        implement!($trait $method, |a: Result<Tensor>, b: &Tensor| Tensor::$tensors(&a?, b));
        implement!($trait $method, |a: Result<Tensor>, b: Tensor| Tensor::$tensors(&a?, &b));
        implement!($trait $method, |a: Result<Tensor>, b: Scalar| a?.$scalar(b));
        implement!($trait $method, |a: &Tensor, b: Scalar| a.$scalar(b));
        implement!($trait $method, |a: Tensor, b: Scalar| a.$scalar(b));
        $(
            implement!($trait $method, |a: &Tensor, b: $number| a.$scalar(b));
            implement!($trait $method, |a: Tensor, b: $number| a.$scalar(b));
            implement!($trait $method, |a: $number, b: &Tensor| Tensor::$tensors(&Tensor::from_number(a)?, b));
            implement!($trait $method, |a: $number, b: Tensor| Tensor::$tensors(&Tensor::from_number(a)?, &b));
        )*
    )*};
}

// One type for each kind of number, so that a literal needs no suffix.
binary! {
    Add add: add, add_scalar, i64 f64;
    Sub sub: sub, sub_scalar, i64 f64;
    Mul mul: mul, mul_scalar, i64 f64;
    Div div: div, div_scalar, i64 f64;
    Rem rem: remainder, remainder_scalar, i64 f64;
    BitAnd bitand: bitwise_and, bitwise_and_scalar, i64;
    BitOr bitor: bitwise_or, bitwise_or_scalar, i64;
    BitXor bitxor: bitwise_xor, bitwise_xor_scalar, i64;
}

macro_rules! unary {
    ($($trait:ident $method:ident: $operator:ident for $type:ty;)*) => {$(
        impl $trait for $type {
            type Output = Result<Tensor>;

            #[inline]
            fn $method(self) -> Result<Tensor> {
                Tensor::$operator(Borrow::<Tensor>::borrow(&self))
            }
        }
    )*};
}

unary! {
    Neg neg: neg for Tensor;
    Neg neg: neg for &Tensor;
    Not not: bitwise_not for Tensor;
    Not not: bitwise_not for &Tensor;
}
