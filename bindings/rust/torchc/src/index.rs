//! Python's indexing.

use crate::prelude::*;
use std::marker::PhantomData;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// One item between Python's brackets. It comes from an integer, a range, a bool, a `&Tensor`,
/// [`Step`], [`Ellipsis`] or [`NewAxis`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Index<'a>(sys::torchc_index_item, PhantomData<&'a Tensor>);

/// Python's `...`.
#[derive(Clone, Copy)]
pub struct Ellipsis;

/// Python's `None`.
#[derive(Clone, Copy)]
pub struct NewAxis;

/// A range with a step: `Step(1.., 2)` is Python's `1::2`.
#[derive(Clone, Copy)]
pub struct Step<R>(pub R, pub i64);

impl Index<'_> {
    fn new(kind: sys::torchc_index_kind, start: i64) -> Self {
        Self(sys::torchc_index_item { kind, start, step: 1, ..Default::default() }, PhantomData)
    }
}

impl<R: RangeBounds<i64>> From<Step<R>> for Index<'_> {
    fn from(Step(range, step): Step<R>) -> Self {
        let mut index = Self::new(sys::TORCHC_INDEX_SLICE, 0);
        index.0.step = step;
        (index.0.has_start, index.0.start) = match range.start_bound() {
            Bound::Unbounded => (false, 0),
            Bound::Included(&start) => (true, start),
            Bound::Excluded(-1) => (true, i64::MAX),
            Bound::Excluded(start) => (true, start.saturating_add(1)),
        };
        (index.0.has_stop, index.0.stop) = match range.end_bound() {
            // One past the last element is not 0.
            Bound::Unbounded | Bound::Included(-1) => (false, 0),
            Bound::Included(last) => (true, last.saturating_add(1)),
            Bound::Excluded(&stop) => (true, stop),
        };
        index
    }
}

macro_rules! items {
    ($($type:ty: |$item:pat_param| $index:expr;)*) => {$(
        impl From<$type> for Index<'_> {
            fn from($item: $type) -> Self {
                $index
            }
        }
    )*};
}

items! {
    i64: |place| Self::new(sys::TORCHC_INDEX_INTEGER, place);
    bool: |flag| Self::new(sys::TORCHC_INDEX_BOOL, flag.into());
    Ellipsis: |_| Self::new(sys::TORCHC_INDEX_ELLIPSIS, 0);
    NewAxis: |_| Self::new(sys::TORCHC_INDEX_NEW_AXIS, 0);
    Range<i64>: |range| Step(range, 1).into();
    RangeFrom<i64>: |range| Step(range, 1).into();
    RangeFull: |range| Step(range, 1).into();
    RangeInclusive<i64>: |range| Step(range, 1).into();
    RangeTo<i64>: |range| Step(range, 1).into();
    RangeToInclusive<i64>: |range| Step(range, 1).into();
}

impl<'a> From<&'a Tensor> for Index<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        let mut index = Self::new(sys::TORCHC_INDEX_TENSOR, 0);
        index.0.tensor = tensor.raw();
        index
    }
}

/// All that is between the brackets: one [`Index`], or a tuple or a `Vec` of them.
pub trait Indices<'a> {
    /// The items in order.
    fn items(self) -> impl AsRef<[Index<'a>]>;
}

impl<'a, T: Into<Index<'a>>> Indices<'a> for T {
    fn items(self) -> impl AsRef<[Index<'a>]> {
        [self.into()]
    }
}

impl<'a> Indices<'a> for Vec<Index<'a>> {
    fn items(self) -> impl AsRef<[Index<'a>]> {
        self
    }
}

macro_rules! tuple {
    ($($type:ident $place:tt),*) => {
        impl<'a, $($type: Into<Index<'a>>),*> Indices<'a> for ($($type,)*) {
            fn items(self) -> impl AsRef<[Index<'a>]> {
                [$(self.$place.into()),*]
            }
        }
    };
}

for_tuples!(tuple);

impl Tensor {
    /// Python's `self[indices]`. Negative numbers count from the end.
    ///
    /// ```
    /// use torchc::Step;
    ///
    /// let x = torchc::arange(12)?.reshape(&[3, 4])?;
    /// assert_eq!(x.at((1.., -1))?.to_vec::<i64>()?, [7, 11]);
    /// assert_eq!(x.at((0, Step(.., 2)))?.to_vec::<i64>()?, [0, 2]);
    /// # Ok::<(), torchc::Error>(())
    /// ```
    pub fn at<'a>(&self, indices: impl Indices<'a>) -> Result<Self> {
        let items = indices.items();
        let (first, count) = raw_items(items.as_ref());
        // SAFETY: an `Index` is an item as C has it, and `items` outlives the call.
        Handle::make(|ctx| unsafe { sys::torchc_tensor_get_item(ctx, self.raw(), first, count).id })
            .map(Self)
    }

    /// Python's `self[indices] = value`.
    pub fn set_at<'a>(&self, indices: impl Indices<'a>, value: &Self) -> Result<()> {
        let (items, ctx) = (indices.items(), b::context());
        let (first, count) = raw_items(items.as_ref());
        // SAFETY: as in `at`.
        b::check(ctx, unsafe {
            sys::torchc_tensor_set_item(ctx, self.raw(), first, count, value.raw())
        })
    }

    /// Python's `self[indices] = number`.
    pub fn fill_at<'a>(&self, indices: impl Indices<'a>, number: impl Into<Scalar>) -> Result<()> {
        let (items, number, ctx) = (indices.items(), number.into().raw(), b::context());
        let (first, count) = raw_items(items.as_ref());
        // SAFETY: as in `at`.
        b::check(ctx, unsafe {
            sys::torchc_tensor_set_item_Scalar(ctx, self.raw(), first, count, &number)
        })
    }
}

fn raw_items(items: &[Index]) -> (*const sys::torchc_index_item, i64) {
    (items.as_ptr().cast(), items.len() as i64)
}
