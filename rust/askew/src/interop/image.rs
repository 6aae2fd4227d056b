//! The buffers and sub-images of the `image` crate, as tensors of the shape `[H, W, C]`.

#![forbid(unsafe_code)]

mod operators;

use std::ops::{Deref, DerefMut, Range};

use image::metadata::Cicp;
use image::{FlatSamples, GenericImage, GenericImageView, ImageBuffer, Pixel, SubImage};

use crate::error::reject;
use crate::{Element, Result, Tensor, TensorView, TensorViewMut, ffi};

/// An [`ImageBuffer`] with any container, or a [`SubImage`] of one. Only askew can implement this.
///
/// Its samples are an [`Element`]: `u8` or `f32`, for the image types that have names.
pub trait Image<P: Pixel>: sealed::Read<P> {}

/// An [`Image`] that can be written.
pub trait ImageMut<P: Pixel>: Image<P> + sealed::Write<P> {}

impl<P: Pixel, I: sealed::Read<P>> Image<P> for I {}
impl<P: Pixel, I: sealed::Read<P> + sealed::Write<P>> ImageMut<P> for I {}

mod sealed {
    use super::{Cicp, Pixel, Result, TensorView, TensorViewMut};

    pub trait Read<P: Pixel> {
        fn tensor_view(&self) -> Result<TensorView<'_, P::Subpixel>>;
        fn cicp(&self) -> Cicp;
    }

    pub trait Write<P: Pixel> {
        fn tensor_view_mut(&mut self) -> Result<TensorViewMut<'_, P::Subpixel>>;
    }
}

impl<P: Pixel<Subpixel: Element>, C: Deref<Target = [P::Subpixel]>> sealed::Read<P>
    for ImageBuffer<P, C>
{
    fn tensor_view(&self) -> Result<TensorView<'_, P::Subpixel>> {
        let (shape, strides) = packed::<P>(self.dimensions())?;
        TensorView::with_strides(self.as_raw(), &shape, &strides)
    }

    fn cicp(&self) -> Cicp {
        self.color_space()
    }
}

impl<P: Pixel<Subpixel: Element>, C: DerefMut<Target = [P::Subpixel]>> sealed::Write<P>
    for ImageBuffer<P, C>
{
    fn tensor_view_mut(&mut self) -> Result<TensorViewMut<'_, P::Subpixel>> {
        let (shape, strides) = packed::<P>(self.dimensions())?;
        TensorViewMut::with_strides(self, &shape, &strides)
    }
}

impl<P: Pixel<Subpixel: Element>, I> sealed::Read<P> for SubImage<I>
where
    I: Deref<Target: GenericImageView + sealed::Read<P>>,
{
    fn tensor_view(&self) -> Result<TensorView<'_, P::Subpixel>> {
        let (rows, columns) = bounds(self)?;
        self.inner().tensor_view()?.narrow(0, rows)?.narrow(1, columns)
    }

    fn cicp(&self) -> Cicp {
        self.inner().cicp()
    }
}

impl<P: Pixel<Subpixel: Element>, I> sealed::Write<P> for SubImage<I>
where
    I: DerefMut<Target: GenericImage + sealed::Write<P>>,
{
    fn tensor_view_mut(&mut self) -> Result<TensorViewMut<'_, P::Subpixel>> {
        let (rows, columns) = bounds(self)?;
        self.inner_mut().tensor_view_mut()?.narrow(0, rows)?.narrow(1, columns)
    }
}

/// The rows and columns of a sub-image, which its constructor does not check.
fn bounds<I>(part: &SubImage<I>) -> Result<(Range<usize>, Range<usize>)>
where
    I: Deref<Target: GenericImageView>,
{
    let ((x, y), (width, height)) = (part.offsets(), part.dimensions());
    let whole = part.inner().dimensions();
    let within = |start: u32, length, size| {
        let end = start.checked_add(length).filter(|&end| end <= size)?;
        Some(ffi::count(start)..ffi::count(end))
    };
    let Some(bounds) = within(y, height, whole.1).zip(within(x, width, whole.0)) else {
        reject!(
            "image: expected a part of {}x{} pixels, got {width}x{height} at ({x}, {y})",
            whole.0,
            whole.1
        );
    };
    Ok(bounds)
}

type Geometry = ([usize; 3], [isize; 3]);

/// The shape and strides of a buffer, whose container may be longer than its pixels.
fn packed<P: Pixel>((width, height): (u32, u32)) -> Result<Geometry> {
    let shape = [height, width, P::CHANNEL_COUNT.into()].map(ffi::count);
    let row = ffi::int(shape[1].saturating_mul(shape[2]), "image")?;
    Ok((shape, [row, P::CHANNEL_COUNT.into(), 1]))
}

fn flat<B>(samples: &FlatSamples<B>) -> Result<Geometry> {
    let (channels, width, height) = samples.extents();
    let (channel, column, row) = samples.strides_cwh();
    let stride = |stride| ffi::int(stride, "strides");
    Ok(([height, width, channels], [stride(row)?, stride(column)?, stride(channel)?]))
}

impl<'a, T: Element> TensorView<'a, T> {
    /// Views an image or a sub-image as `[H, W, C]`, with no copy. A whole image also converts with
    /// `into()`, so operators take `&image` as it is.
    ///
    /// ```
    /// use askew::TensorView;
    /// use image::{GenericImageView, Rgb, RgbImage};
    ///
    /// let photo = RgbImage::from_fn(8, 6, |x, y| Rgb([x as u8, y as u8, 0]));
    /// let part = photo.view(5, 1, 3, 2);
    /// let view = TensorView::from_image(&part)?;
    /// assert_eq!(view.shape(), [2, 3, 3]);
    /// assert_eq!(view.as_ptr(), photo[(5, 1)].0.as_ptr());
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn from_image<P: Pixel<Subpixel = T>>(image: &'a impl Image<P>) -> Result<Self> {
        image.tensor_view()
    }

    /// Views samples of any layout as `[H, W, C]`, with no copy. That includes a `DynamicImage`'s
    /// `as_flat_samples_u8`. This fails if the layout does not fit the samples.
    pub fn from_flat_samples(samples: FlatSamples<&'a [T]>) -> Result<Self> {
        let (shape, strides) = flat(&samples)?;
        Self::with_strides(samples.samples, &shape, &strides)
    }
}

impl<'a, T: Element> TensorViewMut<'a, T> {
    /// As [`TensorView::from_image`], for writing.
    pub fn from_image<P: Pixel<Subpixel = T>>(image: &'a mut impl ImageMut<P>) -> Result<Self> {
        image.tensor_view_mut()
    }

    /// As [`TensorView::from_flat_samples`], for writing. It also fails if samples coincide.
    pub fn from_flat_samples(samples: FlatSamples<&'a mut [T]>) -> Result<Self> {
        let (shape, strides) = flat(&samples)?;
        Self::with_strides(samples.samples, &shape, &strides)
    }
}

const BUFFER_FITS: &str = "an image buffer holds all its pixels";

/// `[H, W, C]`.
impl<'a, T: Element, P, C> From<&'a ImageBuffer<P, C>> for TensorView<'a, T>
where
    P: Pixel<Subpixel = T>,
    C: Deref<Target = [T]>,
{
    fn from(image: &'a ImageBuffer<P, C>) -> Self {
        Self::from_image(image).expect(BUFFER_FITS)
    }
}

/// `[H, W, C]`.
impl<'a, T: Element, P, C> From<&'a mut ImageBuffer<P, C>> for TensorViewMut<'a, T>
where
    P: Pixel<Subpixel = T>,
    C: DerefMut<Target = [T]>,
{
    fn from(image: &'a mut ImageBuffer<P, C>) -> Self {
        Self::from_image(image).expect(BUFFER_FITS)
    }
}

/// `[H, W, C]`, with no copy.
impl<T: Element, P: Pixel<Subpixel = T>> From<ImageBuffer<P, Vec<T>>> for Tensor<T> {
    fn from(image: ImageBuffer<P, Vec<T>>) -> Self {
        let (shape, _) = packed::<P>(image.dimensions()).expect(BUFFER_FITS);
        let mut samples = image.into_raw();
        samples.truncate(shape.iter().product());
        Self::from_vec(samples, &shape).expect(BUFFER_FITS)
    }
}

impl<T: Element> Tensor<T> {
    /// Turns `[H, W, C]` or `[1, H, W, C]` into an image, with no copy. This fails unless the tensor
    /// is on the CPU and `P` has `C` channels.
    ///
    /// ```
    /// let tensor = askew::Tensor::from_vec(vec![1_u8, 2, 3, 4, 5, 6], &[1, 2, 3])?;
    /// let image: image::RgbImage = tensor.into_image()?;
    /// assert_eq!(image[(1, 0)], image::Rgb([4, 5, 6]));
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn into_image<P: Pixel<Subpixel = T>>(self) -> Result<ImageBuffer<P, Vec<T>>> {
        let (shape, channels) = (self.shape(), usize::from(P::CHANNEL_COUNT));
        let size = match *shape {
            [height, width, c] | [1, height, width, c] if c == channels => {
                u32::try_from(width).ok().zip(u32::try_from(height).ok())
            }
            _ => None,
        };
        let Some((width, height)) = size else {
            reject!("tensor: expected [H, W, {channels}] with sides below 2^32, got {shape:?}");
        };
        Ok(ImageBuffer::from_raw(width, height, self.into_vec()?).expect(BUFFER_FITS))
    }
}
