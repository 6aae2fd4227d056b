//! Shapes with strides, and all the index arithmetic that the soundness of views rests on.

#![forbid(unsafe_code)]
#![expect(clippy::cast_possible_wrap, reason = "a Shape's sizes, and so its indices, fit an isize")]

use std::ops::Range;

use super::shape::{MAX_RANK, Shape};
use crate::Result;
use crate::error::reject;

/// Maps indices to offsets, in elements from the origin: the element whose indices are all 0.
///
/// The distance between any two elements fits an `isize`, so no offset overflows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    shape: Shape,
    strides: [isize; MAX_RANK],
}

impl Layout {
    pub(super) fn row_major(shape: &[usize]) -> Result<Self> {
        let shape = Shape::new(shape, "shape")?;
        Ok(Self::dense(shape, (0..shape.len()).rev()))
    }

    /// `[N, C, ...]`, stored as `[N, ..., C]`.
    pub(super) fn channels_last(shape: &[usize]) -> Result<Self> {
        let shape = Shape::new(shape, "shape")?;
        if shape.len() < 2 {
            reject!("shape: expected [N, C, ...], got {shape:?}");
        }
        Ok(Self::dense(shape, [1].into_iter().chain((2..shape.len()).rev()).chain([0])))
    }

    fn dense(shape: Shape, innermost_first: impl Iterator<Item = usize>) -> Self {
        let mut strides = [0; MAX_RANK];
        let mut stride = 1;
        for axis in innermost_first {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { shape, strides }
    }

    pub(super) fn strided(shape: &[usize], strides: &[isize]) -> Result<Self> {
        let mut layout = Self::row_major(shape)?;
        if strides.len() != shape.len() {
            reject!("strides: expected one for each axis of {shape:?}, got {strides:?}");
        }
        // Strides mean nothing without elements, and so are not worth refusing.
        if layout.is_empty() {
            return Ok(layout);
        }
        layout.strides[..strides.len()].copy_from_slice(strides);
        let span = layout.axes().try_fold(1_isize, |span, (size, stride)| {
            span.checked_add_unsigned(stride.unsigned_abs().checked_mul(size - 1)?)
        });
        if span.is_none() {
            reject!("strides: expected a span that fits an isize, got {strides:?} for {shape:?}");
        }
        Ok(layout)
    }

    pub(super) fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(super) fn strides(&self) -> &[isize] {
        &self.strides[..self.shape.len()]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The size and stride of each axis.
    fn axes(&self) -> impl Iterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides().iter().copied())
    }

    /// Checks that a slice of `len` elements holds exactly those of a dense layout.
    pub(super) fn require_len(&self, len: usize) -> Result<()> {
        let (shape, elements) = (self.shape, self.shape.elements());
        if len != elements {
            reject!("data: expected {elements} elements for shape {shape:?}, got {len}");
        }
        Ok(())
    }

    /// Checks that the elements fit a slice of `len` that starts with the lowest of them, and
    /// returns the index of the origin in that slice.
    pub(super) fn origin_within(&self, len: usize) -> Result<usize> {
        if self.is_empty() {
            return Ok(0);
        }
        let (mut origin, mut span) = (0, 1);
        for (size, stride) in self.axes() {
            let reach = stride.unsigned_abs() * (size - 1);
            span += reach;
            if stride < 0 {
                origin += reach;
            }
        }
        if len < span {
            let (shape, strides) = (self.shape, self.strides());
            reject!(
                "data: expected at least {span} elements for shape {shape:?} with strides \
                 {strides:?}, got {len}"
            );
        }
        Ok(origin)
    }

    /// Checks that no two indices reach one element: each stride must step over all that the
    /// smaller ones reach. Every slice and permutation of a dense layout passes.
    pub(super) fn require_unique(&self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let mut axes = [(0, 1); MAX_RANK];
        for (slot, (size, stride)) in axes.iter_mut().zip(self.axes()) {
            *slot = (stride.unsigned_abs(), size);
        }
        axes.sort_unstable();
        let mut reach = 0;
        for (stride, size) in axes {
            if size > 1 && stride <= reach {
                reject!(
                    "strides: expected each to step over the smaller ones, so that no element is \
                     written twice, got {:?} for shape {:?}",
                    self.strides(),
                    self.shape
                );
            }
            reach += stride * (size - 1);
        }
        Ok(())
    }

    /// Checks that the elements follow the origin in row-major order, with no gaps.
    pub(super) fn require_row_major(&self) -> Result<()> {
        let dense = Self::row_major(&self.shape)?;
        let mut pairs = self.axes().zip(dense.strides());
        if self.is_empty() || pairs.all(|((size, stride), &dense)| size == 1 || stride == dense) {
            return Ok(());
        }
        reject!("strides: expected row-major {:?}, got {:?}", dense.strides(), self.strides());
    }

    pub(super) fn offset_of(&self, index: &[usize]) -> Result<isize> {
        let shape = self.shape;
        if index.len() != shape.len() || index.iter().zip(&*shape).any(|(i, size)| i >= size) {
            reject!("index: expected one within shape {shape:?}, got {index:?}");
        }
        Ok(index.iter().zip(self.strides()).map(|(&i, stride)| i as isize * stride).sum())
    }

    pub(super) fn size(&self, axis: usize) -> Result<usize> {
        let Some(&size) = self.shape.get(axis) else {
            reject!("axis: expected one of shape {:?}, got {axis}", self.shape);
        };
        Ok(size)
    }

    /// Keeps `range` of `axis`. Also returns the offset of the new origin.
    pub(super) fn narrow(&self, axis: usize, range: Range<usize>) -> Result<(Self, isize)> {
        let size = self.size(axis)?;
        if range.start > range.end || range.end > size {
            reject!("range: expected a part of 0..{size}, got {range:?}");
        }
        let mut sizes = [0; MAX_RANK];
        let sizes = &mut sizes[..self.shape.len()];
        sizes.copy_from_slice(&self.shape);
        sizes[axis] = range.len();

        let layout = Self::strided(sizes, self.strides())?;
        let offset = if layout.is_empty() { 0 } else { range.start as isize * self.strides[axis] };
        Ok((layout, offset))
    }

    /// Keeps `index` of `axis`, and drops that axis. Also returns the offset of the new origin.
    pub(super) fn select(&self, axis: usize, index: usize) -> Result<(Self, isize)> {
        let size = self.size(axis)?;
        if index >= size {
            reject!("index: expected less than {size}, got {index}");
        }
        let (slice, offset) = self.narrow(axis, index..index + 1)?;
        let (mut sizes, mut strides) = ([0; MAX_RANK], [0; MAX_RANK]);
        for (to, (_, kept)) in
            slice.axes().enumerate().filter(|&(from, _)| from != axis).enumerate()
        {
            (sizes[to], strides[to]) = kept;
        }
        let rank = self.shape.len() - 1;
        Ok((Self::strided(&sizes[..rank], &strides[..rank])?, offset))
    }

    /// The elements of a row-major layout, under another shape.
    pub(super) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let (layout, elements) = (Self::row_major(shape)?, self.shape.elements());
        if layout.shape.elements() != elements {
            reject!("shape: expected {elements} elements, as in {:?}, got {shape:?}", self.shape);
        }
        self.require_row_major()?;
        Ok(layout)
    }

    /// Adds an axis of size 1, which becomes axis `axis`.
    pub(super) fn insert_axis(&self, axis: usize) -> Result<Self> {
        let rank = self.shape.len();
        if axis > rank {
            reject!("axis: expected at most {rank}, got {axis}");
        }
        let (mut sizes, mut strides) = ([1; MAX_RANK + 1], [1; MAX_RANK + 1]);
        for (from, (size, stride)) in self.axes().enumerate() {
            let to = from + usize::from(from >= axis);
            (sizes[to], strides[to]) = (size, stride);
        }
        // Any stride would do. This one is what a row-major tensor has.
        if axis < rank {
            strides[axis] = strides[axis + 1].checked_mul(sizes[axis + 1] as isize).unwrap_or(0);
        }
        Self::strided(&sizes[..=rank], &strides[..=rank])
    }

    /// Makes axis `i` of the result from axis `axes[i]`.
    pub(super) fn permute(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            reject!("axes: expected each of 0..{rank} once, got {axes:?}");
        }
        let (mut sizes, mut strides) = ([0; MAX_RANK], [0; MAX_RANK]);
        for (to, &from) in axes.iter().enumerate() {
            (sizes[to], strides[to]) = (self.shape[from], self.strides[from]);
        }
        Self::strided(&sizes[..rank], &strides[..rank])
    }
}
