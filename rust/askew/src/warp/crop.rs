//! Batches of straightened, normalised crops.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::arguments::row_count;
use super::form::{Matrices, Quads, Regions};
use crate::error::reject;
use crate::ffi::{self, check};
use crate::tensor::{Lend, lend};
use crate::{
    Border, Context, Coordinate, Direction, Interpolation, Photos, Result, Shape, Tensor,
    TensorView, TensorViewMut, sys,
};

/// Cuts regions out of `u8` photos, straightens and normalises them, all in one pass, into an `f32`
/// NCHW batch.
///
/// The regions are [`quads`](Self::quads) or [`matrices`](Self::matrices). A degenerate one does
/// not fail the call: it gets width 0, only padding and a matrix of zeros.
///
/// ```
/// use askew::{Context, Crop, TensorView};
///
/// let photo = TensorView::new(&[0_u8, 10, 20, 30, 40, 50, 60, 70], &[2, 4, 1])?;
/// // The middle two columns, and a box with no area.
/// let corners = [[1.0, 0.0, 3.0, 0.0, 3.0, 2.0, 1.0, 2.0], [1.0; 8]];
/// let quads = TensorView::new(corners.as_flattened(), &[2, 4, 2])?;
///
/// let crop = Crop::quads([2, 3]).keep_aspect(true).mean(&[10.0]).std(&[2.0]).pad_value(-1.0);
/// let crops = crop.forward(&Context::cpu()?, photo, quads, None)?;
/// assert_eq!(crops.widths.as_slice()?, [2, 0]);
/// assert_eq!(crops.batch.as_slice()?[..6], [0.0, 5.0, -1.0, 20.0, 25.0, -1.0]);
/// assert_eq!(crops.batch.as_slice()?[6..], [-1.0; 6]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Crop<'a, R = Quads> {
    size: [usize; 2],
    direction: Option<Direction>,
    interpolation: Interpolation,
    border: Border,
    mean: &'a [f64],
    std: &'a [f64],
    swap_rb: bool,
    pad_value: f32,
    keep_aspect: bool,
    turn_tall: Option<f64>,
    regions: PhantomData<R>,
}

/// What [`Crop::forward`] makes, on the context's device.
#[derive(Debug)]
#[non_exhaustive]
pub struct Crops {
    /// `[K, C, height, width]`.
    pub batch: Tensor<f32>,
    /// `[K]`: the columns of each crop before its padding.
    pub widths: Tensor<i32>,
    /// `[K, 3, 3]`: from each crop's pixels to its photo's, with centres at integers and every turn
    /// included.
    pub matrices: Tensor<f64>,
}

impl Crop<'_, Quads> {
    /// Crops of `size`, height then width, that are given by `[K, 4, 2]`: x and y of the corners
    /// that become their top left, top right, bottom right and bottom left.
    ///
    /// **Quads lie on pixel edges**: the box from (2, 1) to (5, 3) is columns 2 to 4 of rows 1
    /// and 2. Corners are never sorted, so the other winding mirrors the crop. A quad is degenerate
    /// if it is not convex, not finite, or less than a pixel across or down.
    pub const fn quads(size: [usize; 2]) -> Self {
        Self::new(size, None)
    }

    /// Gives each crop the width that keeps its shape, up to the batch's, and pads it. Off by
    /// default.
    pub const fn keep_aspect(self, keep_aspect: bool) -> Self {
        Self { keep_aspect, ..self }
    }

    /// Turns a quad a quarter anticlockwise if it is at least `ratio` times as tall as it is wide.
    pub const fn turn_tall(self, ratio: f64) -> Self {
        Self { turn_tall: Some(ratio), ..self }
    }

    /// The widths and matrices that [`forward`](Self::forward) would give, without any photo.
    ///
    /// To sort quads into batches by aspect, keep their aspect in a generous width:
    ///
    /// ```
    /// use askew::{Context, Crop, TensorView};
    ///
    /// let quad = TensorView::new(&[0.0, 0.0, 100.0, 0.0, 100.0, 20.0, 0.0, 20.0], &[1, 4, 2])?;
    /// let crop = Crop::quads([48, 10_000]).keep_aspect(true);
    /// let (widths, _matrices) = crop.measure(&Context::cpu()?, quad, None)?;
    /// assert_eq!(widths.as_slice()?, [240]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn measure<'t, C: Coordinate>(
        &self,
        context: &Context,
        quads: impl Into<TensorView<'t, C>>,
        half_turn: Option<TensorView<'_, bool>>,
    ) -> Result<(Tensor<i32>, Tensor<f64>)> {
        let quads = quads.into();
        let count = row_count(quads.shape(), [4, 2], "quads")?;
        let mut matrices = Tensor::output_of(context, &[count, 3, 3], |matrices| {
            self.measure_into(context, quads, half_turn, None, Some(matrices))
        })?;
        let mut widths = Tensor::zeros(context, &[count])?;
        let outputs = (Some(widths.view_mut()), Some(matrices.view_mut()));
        self.measure_into(context, quads, half_turn, outputs.0, outputs.1)?;
        Ok((widths, matrices))
    }

    /// As [`measure`](Self::measure), into whichever tensors are given.
    pub fn measure_into<'t, C: Coordinate>(
        &self,
        context: &Context,
        quads: impl Into<TensorView<'t, C>>,
        half_turn: Option<TensorView<'_, bool>>,
        widths: Option<TensorViewMut<'_, i32>>,
        crop_matrices: Option<TensorViewMut<'_, f64>>,
    ) -> Result<()> {
        let (options, quads) = (self.options()?, quads.into());
        lend!(context, quads, half_turn, widths, crop_matrices);
        // SAFETY: every handle is lent for this call, and `self` borrows the options' lists.
        check(unsafe {
            let measure = sys::askew_crop_quads_measure;
            measure(context, quads, half_turn, &options, widths, crop_matrices)
        })
    }
}

impl Crop<'_, Matrices> {
    /// Crops of `size`, height then width, that are given by `[K, 3, 3]` matrices with pixel
    /// centres at integers. Each has the full width. A matrix is degenerate if it is zero, singular
    /// or not finite.
    pub const fn matrices(size: [usize; 2], direction: Direction) -> Self {
        Self::new(size, Some(direction))
    }
}

impl<'a, R: Regions> Crop<'a, R> {
    const fn new(size: [usize; 2], direction: Option<Direction>) -> Self {
        Self {
            size,
            direction,
            interpolation: Interpolation::Linear,
            border: Border::Replicate,
            mean: &[0.0],
            std: &[1.0],
            swap_rb: false,
            pad_value: 0.0,
            keep_aspect: false,
            turn_tall: None,
            regions: PhantomData,
        }
    }

    /// How a point between pixels is read. Linear by default.
    pub const fn interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// Any border but the transparent one. The constant one is code 0. Replicate by default.
    pub const fn border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// A value is `(code - mean) / std`. The mean is in codes from 0 to 255: one number, or one for
    /// each channel of the batch. 0 by default.
    pub const fn mean(self, mean: &'a [f64]) -> Self {
        Self { mean, ..self }
    }

    /// As [`mean`](Self::mean), but never 0. It is 1 by default.
    pub const fn std(self, std: &'a [f64]) -> Self {
        Self { std, ..self }
    }

    /// Exchanges channels 0 and 2, before the mean and std apply. Off by default.
    pub const fn swap_rb(self, swap_rb: bool) -> Self {
        Self { swap_rb, ..self }
    }

    /// What the columns past a crop's width hold. It is not normalised. 0 by default.
    pub const fn pad_value(self, pad_value: f32) -> Self {
        Self { pad_value, ..self }
    }

    /// The shape of a batch of `count` crops from photos of the shape `image`.
    pub fn output_shape(&self, image: &[usize], count: usize) -> Result<Shape> {
        let (image, count) = (Shape::raw(image, "image")?, ffi::int(count, "count")?);
        let options = self.options()?;
        // SAFETY: every pointer is to a local, and `self` borrows the options' lists.
        Shape::query(|output| unsafe {
            sys::askew_crop_output_shape(&image, count, &options, output)
        })
    }

    /// Crops into new tensors. `half_turn` is `[K]`: the crops to turn by 180 degrees, within their
    /// own width.
    pub fn forward<'t, C: Coordinate>(
        &self,
        context: &Context,
        photos: impl Into<Photos<'t>>,
        regions: impl Into<TensorView<'t, C>>,
        half_turn: Option<TensorView<'_, bool>>,
    ) -> Result<Crops> {
        let (photos, regions) = (photos.into(), regions.into());
        let Some(first) = photos.images().first() else {
            reject!("images: expected at least one photo, to size the batch by, got none");
        };
        let count = row_count(regions.shape(), R::ROW, R::NAME)?;
        let shape = self.output_shape(first.shape(), count)?;
        let mut crops = Crops {
            batch: Tensor::output_of(context, &shape, |batch| {
                self.forward_into(context, photos, regions, half_turn, batch, None, None)
            })?,
            widths: Tensor::zeros(context, &[count])?,
            matrices: Tensor::zeros(context, &[count, 3, 3])?,
        };
        let (widths, matrices) = (Some(crops.widths.view_mut()), Some(crops.matrices.view_mut()));
        let batch = crops.batch.view_mut();
        self.forward_into(context, photos, regions, half_turn, batch, widths, matrices)?;
        Ok(crops)
    }

    /// Crops into `output`. The last two are as in [`Crops`].
    ///
    /// ```
    /// use askew::{Context, Crop, Photos, TensorView, TensorViewMut};
    ///
    /// let small = TensorView::new(&[1_u8, 2], &[1, 2, 1])?;
    /// let large = TensorView::new(&[3_u8, 4, 5, 6, 7, 8], &[2, 3, 1])?;
    /// let image_index = TensorView::new(&[1, 0], &[2])?.into();
    /// let photos = Photos::Several { images: &[small, large], image_index };
    ///
    /// let corners = [[0.0, 0.0, 2.0, 0.0, 2.0, 1.0, 0.0, 1.0]; 2];
    /// let quads = TensorView::new(corners.as_flattened(), &[2, 4, 2])?;
    /// let half_turn = Some((&[false, true]).into());
    ///
    /// let mut batch = [0.0; 4];
    /// let output = TensorViewMut::new(&mut batch, &[2, 1, 1, 2])?;
    /// let context = Context::cpu()?;
    /// Crop::quads([1, 2]).forward_into(&context, photos, quads, half_turn, output, None, None)?;
    /// assert_eq!(batch, [3.0, 4.0, 2.0, 1.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    #[expect(clippy::too_many_arguments, reason = "the same arguments as in C")]
    pub fn forward_into<'t, C: Coordinate>(
        &self,
        context: &Context,
        photos: impl Into<Photos<'t>>,
        regions: impl Into<TensorView<'t, C>>,
        half_turn: Option<TensorView<'_, bool>>,
        output: impl Into<TensorViewMut<'t, f32>>,
        widths: Option<TensorViewMut<'_, i32>>,
        crop_matrices: Option<TensorViewMut<'_, f64>>,
    ) -> Result<()> {
        let output = output.into();
        let (options, photos, regions) = (self.options()?, photos.into(), regions.into());
        let image_index = photos.image_index();
        lend!(context, image_index, half_turn, output, widths, crop_matrices);
        // `lend!` would call it "regions" in an error.
        let mut storage = MaybeUninit::uninit();
        let regions = regions.lend(&mut storage, R::NAME)?;
        photos.lend(|images| {
            let image_count = ffi::int(images.len(), "images")?;
            // SAFETY: every handle is lent for this call, `image_count` is the length of their
            // list, and `self` borrows the options' lists.
            check(unsafe {
                R::CROP(
                    context,
                    images.as_ptr(),
                    image_count,
                    regions,
                    image_index,
                    half_turn,
                    &options,
                    output,
                    widths,
                    crop_matrices,
                )
            })
        })
    }

    fn options(&self) -> Result<sys::askew_crop_options> {
        // To the library, a ratio of 0 would mean never.
        if self.turn_tall == Some(0.0) {
            reject!("turn_tall: expected a positive, finite ratio, got 0");
        }
        Ok(sys::askew_crop_options {
            struct_size: ffi::struct_size::<sys::askew_crop_options>(),
            size: ffi::ints(self.size, "size")?,
            interpolation: self.interpolation as i32,
            border: self.border as i32,
            direction: self.direction.map_or(0, |direction| direction as i32),
            swap_rb: self.swap_rb.into(),
            keep_aspect: self.keep_aspect.into(),
            pad_value: self.pad_value,
            turn_tall: self.turn_tall.unwrap_or(0.0),
            mean_count: ffi::int(self.mean.len(), "mean")?,
            std_count: ffi::int(self.std.len(), "std")?,
            mean: self.mean.as_ptr(),
            std: self.std.as_ptr(),
        })
    }
}
