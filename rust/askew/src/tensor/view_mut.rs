//! Writable views.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::layout::Layout;
use super::lend;
use super::raw::RawView;
use crate::{Context, Device, Element, Result, TensorView, ffi, sys};

/// Borrowed elements with a shape and strides, for an operator to write. It is to a
/// [`Tensor`](crate::Tensor) what `&mut [T]` is to a `Vec<T>`.
///
/// The parts of a split view may interleave in memory, and still be used at the same time:
///
/// ```
/// use askew::{Context, TensorViewMut};
///
/// let mut pairs = [1, 0, 2, 0, 3, 0];
/// let (left, mut right) = TensorViewMut::new(&mut pairs, &[3, 2])?.split_at(1, 1)?;
/// right.copy_from(&Context::cpu()?, left.view())?;
/// assert_eq!(pairs, [1, 1, 2, 2, 3, 3]);
/// # Ok::<(), askew::Error>(())
/// ```
///
/// An output cannot also be an input:
///
/// ```compile_fail,E0502
/// # let context = askew::Context::cpu().unwrap();
/// let mut tensor = askew::Tensor::<f32>::zeros(&context, &[4]).unwrap();
/// tensor.view_mut().copy_from(&context, tensor.view());
/// ```
///
/// Nor can two outputs be the same:
///
/// ```compile_fail,E0382
/// let mut values = [0.0_f32; 4];
/// let view = askew::TensorViewMut::new(&mut values, &[4]).unwrap();
/// let both = (view, view);
/// ```
pub struct TensorViewMut<'a, T> {
    /// No two of its indices reach one element.
    raw: RawView<T>,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: Element> TensorViewMut<'a, T> {
    /// Views all of `data` in row-major order.
    pub fn new(data: &'a mut [T], shape: &[usize]) -> Result<Self> {
        let raw = RawView::dense(data.into(), Layout::row_major(shape)?)?;
        // SAFETY: the elements are those of `data`, each once.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views all of `data`, which is stored as `[N, ..., C]`, with the shape `[N, C, ...]`.
    pub fn channels_last(data: &'a mut [T], shape: &[usize]) -> Result<Self> {
        let raw = RawView::dense(data.into(), Layout::channels_last(shape)?)?;
        // SAFETY: the elements are those of `data`, each once.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views some of `data`, whose first element is the view's lowest in memory.
    ///
    /// So that no element is reached twice, each stride must step over all that the smaller ones
    /// reach. Those of any slice, reversal or permutation of a dense tensor do.
    pub fn with_strides(data: &'a mut [T], shape: &[usize], strides: &[isize]) -> Result<Self> {
        let raw = RawView::within(data.into(), Layout::strided(shape, strides)?)?;
        raw.layout.require_unique()?;
        // SAFETY: the elements are among those of `data`, each once.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Views memory that is not a slice. `origin` is the element whose indices are all 0. The
    /// strides are checked as in [`with_strides`](Self::with_strides).
    ///
    /// # Safety
    /// For `'a`, each element is an aligned, initialised and writable `T` that nothing else reads
    /// or writes. All are in one allocation on `device`. The gaps between them need not be valid.
    ///
    /// On a CUDA device, that holds until the work that is queued with the view has run, even if
    /// `'a` has ended, and earlier work on the elements is ordered before the context's stream.
    pub unsafe fn from_raw_parts(
        origin: *mut T,
        shape: &[usize],
        strides: &[isize],
        device: Device,
    ) -> Result<Self> {
        let layout = Layout::strided(shape, strides)?;
        layout.require_unique()?;
        // SAFETY: the caller's promise, and the check above.
        Ok(unsafe { Self::from_raw(RawView { origin, layout, device }) })
    }

    /// # Safety
    /// As for [`Self::from_raw_parts`], and no two indices reach one element.
    pub(super) unsafe fn from_raw(raw: RawView<T>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        // SAFETY: nothing can write the elements while `self` is borrowed.
        unsafe { TensorView::from_raw(self.raw) }
    }

    /// Borrows the elements for a shorter time, so that this view can be used again afterwards.
    pub fn view_mut(&mut self) -> TensorViewMut<'_, T> {
        TensorViewMut { raw: self.raw, borrow: PhantomData }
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
    pub fn as_mut_ptr(&mut self) -> *mut T {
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

    /// Divides `axis` into `..index` and `index..`. The two parts share no element.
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

    /// Borrows one element. This fails unless the view is on the CPU.
    pub fn get_mut(&mut self, index: &[usize]) -> Result<&mut T> {
        // SAFETY: it is one of the view's elements, in host memory, and `self` stays borrowed.
        Ok(unsafe { &mut *self.raw.element(index)? })
    }

    /// The elements. This fails unless they are on the CPU, in row-major order with no gaps.
    pub fn into_slice(self) -> Result<&'a mut [T]> {
        // SAFETY: the slice is exactly the view's elements, in host memory, and takes its place.
        Ok(unsafe { &mut *self.raw.slice()? })
    }

    /// Copies the elements of `source`, which has the same shape and any strides. With a CUDA
    /// context either side may also be on the CPU, and the copy is then done when this returns.
    pub fn copy_from<'t>(
        &mut self,
        context: &Context,
        source: impl Into<TensorView<'t, T>>,
    ) -> Result<()> {
        let source = source.into();
        let destination = self.view_mut();
        lend!(context, source, destination);
        // SAFETY: every handle is lent for this call.
        ffi::check(unsafe { sys::askew_tensor_copy(context, source, destination) })
    }
}

impl<'a, T: Element> From<&'a mut TensorViewMut<'_, T>> for TensorViewMut<'a, T> {
    fn from(view: &'a mut TensorViewMut<'_, T>) -> Self {
        view.view_mut()
    }
}

impl<'a, T: Element> From<&'a TensorViewMut<'_, T>> for TensorView<'a, T> {
    fn from(view: &'a TensorViewMut<'_, T>) -> Self {
        view.view()
    }
}

impl<T> fmt::Debug for TensorViewMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.debug("TensorViewMut", formatter)
    }
}
