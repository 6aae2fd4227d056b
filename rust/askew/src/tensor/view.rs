//! Read-only views.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::layout::Layout;
use super::raw::RawView;
use crate::{Context, Device, Element, Result, Tensor};

/// Borrowed elements with a shape and strides, for an operator to read. It is to a [`Tensor`] what
/// `&[T]` is to a `Vec<T>`.
///
/// ```
/// use askew::TensorView;
///
/// let matrix = TensorView::new(&[1, 2, 3, 4, 5, 6], &[2, 3])?;
/// let part = matrix.narrow(1, 1..3)?.permute(&[1, 0])?;
/// assert_eq!(part.strides(), [1, 3]);
/// assert_eq!(part.get(&[0, 1])?, 5);
/// assert_eq!(matrix.reshape(&[3, 2])?.select(0, 1)?.as_slice()?, [3, 4]);
/// # Ok::<(), askew::Error>(())
/// ```
///
/// It cannot outlive what it borrows:
///
/// ```compile_fail,E0505
/// let values = vec![0.0_f32; 4];
/// let view = askew::TensorView::new(&values, &[4]).unwrap();
/// drop(values);
/// view.get(&[0]);
/// ```
#[derive(Clone, Copy)]
pub struct TensorView<'a, T> {
    raw: RawView<T>,
    borrow: PhantomData<&'a T>,
}

impl<'a, T: Element> TensorView<'a, T> {
    /// Views all of `data` in row-major order.
    pub fn new(data: &'a [T], shape: &[usize]) -> Result<Self> {
        let raw = RawView::dense(data.into(), Layout::row_major(shape)?)?;
        // SAFETY: the elements are those of `data`.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views all of `data`, which is stored as `[N, ..., C]`, with the shape `[N, C, ...]`.
    ///
    /// ```
    /// let rgb: [u8; 6] = [10, 20, 30, 11, 21, 31];
    /// let image = askew::TensorView::channels_last(&rgb, &[1, 3, 1, 2])?;
    /// assert_eq!(image.get(&[0, 2, 0, 1])?, 31);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn channels_last(data: &'a [T], shape: &[usize]) -> Result<Self> {
        let raw = RawView::dense(data.into(), Layout::channels_last(shape)?)?;
        // SAFETY: the elements are those of `data`.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views some of `data`, whose first element is the view's lowest in memory. A stride of 0
    /// repeats elements, and a negative one reverses them.
    ///
    /// ```
    /// let view = askew::TensorView::with_strides(&[1, 2, 3], &[2, 3], &[0, -1])?;
    /// assert_eq!(view.get(&[1, 0])?, 3);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn with_strides(data: &'a [T], shape: &[usize], strides: &[isize]) -> Result<Self> {
        let raw = RawView::within(data.into(), Layout::strided(shape, strides)?)?;
        // SAFETY: the elements are among those of `data`.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views memory that is not a slice, such as another library's on a GPU. `origin` is the
    /// element whose indices are all 0.
    ///
    /// # Safety
    /// For `'a`, each element is an aligned and initialised `T` that nothing writes. All are in one
    /// allocation on `device`. The gaps between them need not be valid.
    ///
    /// On a CUDA device, that holds until the work that is queued with the view has run, even if
    /// `'a` has ended, and earlier work on the elements is ordered before the context's stream.
    pub unsafe fn from_raw_parts(
        origin: *const T,
        shape: &[usize],
        strides: &[isize],
        device: Device,
    ) -> Result<Self> {
        let layout = Layout::strided(shape, strides)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::from_raw(RawView { origin: origin.cast_mut(), layout, device }) })
    }

    /// # Safety
    /// As for [`Self::from_raw_parts`].
    pub(super) unsafe fn from_raw(raw: RawView<T>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    pub(super) fn raw(&self) -> &RawView<T> {
        &self.raw
    }

    /// The size of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        self.raw.layout.shape()
    }

    /// The step along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        self.raw.layout.strides()
    }

    /// Where the elements are.
    pub fn device(&self) -> Device {
        self.raw.device
    }

    /// The address of the element whose indices are all 0, on the view's device.
    pub fn as_ptr(&self) -> *const T {
        self.raw.origin
    }

    /// Keeps `range` of `axis`.
    pub fn narrow(self, axis: usize, range: Range<usize>) -> Result<Self> {
        Ok(Self { raw: self.raw.narrow(axis, range)?, ..self })
    }

    /// Keeps `index` of `axis`, and drops that axis. At axis 0, that is one item of a batch.
    pub fn select(self, axis: usize, index: usize) -> Result<Self> {
        Ok(Self { raw: self.raw.select(axis, index)?, ..self })
    }

    /// Gives the elements another shape. This never copies, so it fails unless they are in
    /// row-major order with no gaps.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { raw: self.raw.reshape(shape)?, ..self })
    }

    /// Divides `axis` into `..index` and `index..`.
    pub fn split_at(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let (first, second) = self.raw.split_at(axis, index)?;
        Ok((Self { raw: first, ..self }, Self { raw: second, ..self }))
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this view.
    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        Ok(Self { raw: self.raw.permute(axes)?, ..self })
    }

    /// Adds an axis of size 1, which becomes axis `axis`. At 0, that makes a batch of one.
    pub fn insert_axis(self, axis: usize) -> Result<Self> {
        Ok(Self { raw: self.raw.insert_axis(axis)?, ..self })
    }

    /// Reads one element. This fails unless the view is on the CPU.
    pub fn get(&self, index: &[usize]) -> Result<T> {
        // SAFETY: it is one of the view's elements, in host memory.
        Ok(unsafe { *self.raw.element(index)? })
    }

    /// The elements. This fails unless they are on the CPU, in row-major order with no gaps.
    pub fn as_slice(&self) -> Result<&'a [T]> {
        // SAFETY: the slice is exactly the view's elements, in host memory.
        Ok(unsafe { &*self.raw.slice()? })
    }

    /// Copies the elements to a new row-major tensor on the context's device. With a CUDA
    /// context, this is also how elements get from the CPU to the GPU.
    pub fn to_tensor(&self, context: &Context) -> Result<Tensor<T>> {
        Tensor::written_by(context, self.shape(), |mut copy| copy.copy_from(context, *self))
    }

    /// Copies the elements to a new row-major tensor on the CPU, after the work that is queued on
    /// `context`, which is on the view's device.
    pub fn to_host(&self, context: &Context) -> Result<Tensor<T>> {
        let mut copy = Tensor::host_zeros(self.shape())?;
        copy.view_mut().copy_from(context, *self)?;
        Ok(copy)
    }
}

impl<T> fmt::Debug for TensorView<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.debug("TensorView", formatter)
    }
}
