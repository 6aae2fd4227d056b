//! The sizes of a tensor's axes.

use std::fmt;
use std::ops::Deref;

use crate::error::reject;
use crate::{Result, ffi, sys};

pub(super) const MAX_RANK: usize = sys::ASKEW_MAX_RANK as usize;

/// The sizes of up to 8 axes, outermost first. It derefs to `[usize]`, and allocates nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    rank: usize,
    /// Zero from `rank` on. The product of those that are not zero fits an `isize`.
    sizes: [usize; MAX_RANK],
}

impl Shape {
    /// The number of elements: the product of the sizes.
    pub fn elements(&self) -> usize {
        self.iter().product()
    }

    /// Checks the argument `name`.
    pub(super) fn new(sizes: &[usize], name: &str) -> Result<Self> {
        let rank = sizes.len();
        if rank > MAX_RANK {
            reject!("{name}: expected at most {MAX_RANK} axes, got {sizes:?}");
        }
        // Leaving out the zeros keeps every partial product, and so every stride, in range.
        let times =
            |product: isize, &size: &usize| product.checked_mul(size.max(1).try_into().ok()?);
        if sizes.iter().try_fold(1, times).is_none() {
            reject!("{name}: expected sizes whose product fits an isize, got {sizes:?}");
        }
        let mut shape = Self { rank, sizes: [0; MAX_RANK] };
        shape.sizes[..rank].copy_from_slice(sizes);
        Ok(shape)
    }

    /// Checks the argument `name`, and converts it for C.
    pub(crate) fn raw(sizes: &[usize], name: &str) -> Result<sys::askew_shape> {
        let Self { rank, sizes } = Self::new(sizes, name)?;
        Ok(sys::askew_shape { rank: ffi::int(rank, name)?, sizes: ffi::ints(sizes, name)? })
    }

    /// Checks that the argument `name` has this shape.
    pub(crate) fn require(&self, sizes: &[usize], name: &str) -> Result<()> {
        if **self != *sizes {
            reject!("{name}: expected shape {self:?}, got {sizes:?}");
        }
        Ok(())
    }

    pub(super) fn from_raw(raw: &sys::askew_shape, name: &str) -> Result<Self> {
        Self::new(&raw.sizes.map(ffi::count)[..ffi::count(raw.rank)], name)
    }

    /// Runs a shape query of the C library, which is given the place to put its answer.
    pub(crate) fn query(
        query: impl FnOnce(*mut sys::askew_shape) -> sys::askew_status,
    ) -> Result<Self> {
        let mut raw = sys::askew_shape::default();
        ffi::check(query(&raw mut raw))?;
        Self::from_raw(&raw, "output")
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, other: &[usize; N]) -> bool {
        **self == *other
    }
}

impl PartialEq<&[usize]> for Shape {
    fn eq(&self, other: &&[usize]) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
