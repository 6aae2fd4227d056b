//! The operators that make one image of another.

use image::ImageBuffer;

use super::{Image, ImageMut};
use crate::{
    Context, Coordinate, Layout, Pixel, Resize, Result, Tensor, TensorView, TensorViewMut,
    WarpPerspective,
};

/// An image that owns its samples.
type Owned<P> = ImageBuffer<P, Vec<<P as image::Pixel>::Subpixel>>;

impl WarpPerspective<'_> {
    /// Warps one image or sub-image into a new image of the same kind and colour space. `matrix` is
    /// `[3, 3]` or `[1, 3, 3]`. The builder's layout plays no part.
    ///
    /// ```
    /// use askew::{Context, Direction, WarpPerspective};
    /// use image::{Rgb, RgbImage};
    ///
    /// let photo = RgbImage::from_fn(640, 480, |x, y| Rgb([x as u8, y as u8, 0]));
    /// let turn = [[0.0, -1.0, 479.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
    ///
    /// let warp = WarpPerspective::new([640, 480], Direction::InputToOutput);
    /// let turned: RgbImage = warp.forward_image(&Context::cpu()?, &photo, &turn)?;
    /// assert_eq!(turned, image::imageops::rotate90(&photo));
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn forward_image<'t, P: image::Pixel<Subpixel: Pixel>, M: Coordinate>(
        &self,
        context: &Context,
        image: &impl Image<P>,
        matrix: impl Into<TensorView<'t, M>>,
    ) -> Result<Owned<P>> {
        let warp = self.layout(Layout::Nhwc);
        like(image, warp.forward(context, batch(image)?, matrices(matrix.into())?, None)?)
    }

    /// Warps into an image or sub-image of the builder's size, or with a transparent border, draws
    /// over it.
    pub fn forward_image_into<'t, P: image::Pixel<Subpixel: Pixel>, M: Coordinate>(
        &self,
        context: &Context,
        image: &impl Image<P>,
        matrix: impl Into<TensorView<'t, M>>,
        output: &mut impl ImageMut<P>,
    ) -> Result<()> {
        let (warp, matrices) = (self.layout(Layout::Nhwc), matrices(matrix.into())?);
        warp.forward_into(context, batch(image)?, matrices, None, batch_mut(output)?)
    }
}

impl Resize {
    /// Resizes one image or sub-image into a new image of the same kind and colour space. The
    /// builder's layout plays no part.
    ///
    /// ```
    /// use askew::{Context, Resize};
    /// use image::GrayImage;
    ///
    /// let row = GrayImage::from_raw(4, 1, vec![10, 20, 30, 50]).expect("it has 4 pixels");
    /// let halved = Resize::new([1, 2]).forward_image(&Context::cpu()?, &row)?;
    /// assert_eq!(halved.as_raw(), &[15, 40]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn forward_image<P: image::Pixel<Subpixel: Pixel>>(
        &self,
        context: &Context,
        image: &impl Image<P>,
    ) -> Result<Owned<P>> {
        like(image, self.layout(Layout::Nhwc).forward(context, batch(image)?)?)
    }

    /// Resizes into an image or sub-image of the builder's size.
    pub fn forward_image_into<P: image::Pixel<Subpixel: Pixel>>(
        &self,
        context: &Context,
        image: &impl Image<P>,
        output: &mut impl ImageMut<P>,
    ) -> Result<()> {
        self.layout(Layout::Nhwc).forward_into(context, batch(image)?, batch_mut(output)?)
    }
}

fn matrices<M: Coordinate>(matrix: TensorView<'_, M>) -> Result<TensorView<'_, M>> {
    if matrix.shape() == [3, 3] { matrix.insert_axis(0) } else { Ok(matrix) }
}

fn batch<P: image::Pixel<Subpixel: Pixel>>(
    image: &impl Image<P>,
) -> Result<TensorView<'_, P::Subpixel>> {
    image.tensor_view()?.insert_axis(0)
}

fn batch_mut<P: image::Pixel<Subpixel: Pixel>>(
    image: &mut impl ImageMut<P>,
) -> Result<TensorViewMut<'_, P::Subpixel>> {
    image.tensor_view_mut()?.insert_axis(0)
}

/// A batch of one as an image in the colour space of `model`.
fn like<P: image::Pixel<Subpixel: Pixel>>(
    model: &impl Image<P>,
    batch: Tensor<P::Subpixel>,
) -> Result<Owned<P>> {
    let (mut image, space) = (batch.into_image()?, model.cicp());
    image.set_rgb_primaries(space.primaries);
    image.set_transfer_function(space.transfer);
    Ok(image)
}
