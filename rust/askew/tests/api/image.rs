//! The feature `image`. Addresses show that nothing is copied.

use askew::{Border, Context, Crop, Direction, Layout, Quad, Result, WarpPerspective};
use askew::{ImageToTensor, Resize, Tensor, TensorView, TensorViewMut};
use image::flat::{FlatSamples, SampleLayout};
use image::metadata::Cicp;
use image::{DynamicImage, GenericImage, GenericImageView, GrayImage, ImageBuffer, SubImage};
use image::{Luma, Rgb, RgbImage, imageops};

use crate::support::assert_rejected;

/// Mirrors an image that is 4 pixels wide.
const MIRROR: [[f64; 3]; 3] = [[-1.0, 0.0, 3.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

fn photo() -> RgbImage {
    RgbImage::from_fn(9, 7, |x, y| Rgb([10 * x as u8, 10 * y as u8, (x * y) as u8]))
}

fn warp() -> WarpPerspective<'static> {
    WarpPerspective::new([3, 4], Direction::InputToOutput)
}

#[test]
fn a_buffer_goes_in_and_out_at_its_address() -> Result<()> {
    let mut image = photo();
    let address = image.as_ptr();
    let view = TensorView::from(&image);
    assert_eq!((view.as_ptr(), view.shape(), view.get(&[5, 8, 2])?), (address, &[7, 9, 3][..], 40));
    assert_eq!(TensorViewMut::from(&mut image).view().as_ptr(), address);

    let tensor = Tensor::from(image);
    assert_eq!(tensor.view().as_ptr(), address);
    let image: RgbImage = tensor.into_image()?;
    assert_eq!((image.as_ptr(), image), (address, photo()));
    Ok(())
}

#[test]
fn a_container_may_be_borrowed_and_longer_than_its_pixels() -> Result<()> {
    let samples = [1.0_f32, 2.0, 3.0, 4.0, 5.0];
    let image = ImageBuffer::<Luma<f32>, _>::from_raw(2, 2, &samples[..]).unwrap();
    assert!(std::ptr::eq(TensorView::from(&image).as_slice()?, &samples[..4]));
    let owned = GrayImage::from_raw(1, 2, vec![7, 8, 9]).unwrap();
    assert_eq!(Tensor::from(owned).as_slice()?, [7, 8]);
    assert_eq!(TensorView::from(&RgbImage::new(0, 5)).shape(), [5, 0, 3]);
    Ok(())
}

#[test]
fn a_sub_image_is_viewed_where_it_lies() -> Result<()> {
    let mut image = photo();
    let address = image[(3, 2)].0.as_ptr();
    let outer = image.view(2, 1, 6, 5);
    let part = outer.view(1, 1, 4, 3);
    let view = TensorView::from_image(&part)?;
    assert_eq!((view.shape(), view.strides()), (&[3, 4, 3][..], &[27, 3, 1][..]));
    assert_eq!(view.as_ptr(), address);
    assert_eq!(
        TensorViewMut::from_image(&mut image.sub_image(3, 2, 4, 3))?.view().as_ptr(),
        address
    );

    for (x, y) in [(6, 0), (0, 5), (u32::MAX, 0)] {
        let outside = SubImage::new(&image, x, y, 4, 3);
        assert_rejected(TensorView::from_image(&outside), "image: expected a part of 9x7");
    }
    Ok(())
}

#[test]
fn flat_samples_have_any_layout_that_fits() -> Result<()> {
    let dynamic = DynamicImage::from(photo());
    let view = TensorView::from_flat_samples(dynamic.as_flat_samples_u8().unwrap())?;
    assert_eq!((view.as_ptr(), view.get(&[5, 8, 2])?), (dynamic.as_bytes().as_ptr(), 40));

    let mut samples = [0_u8, 1, 2, 3, 4, 5];
    let layout = SampleLayout::column_major_packed(1, 2, 3);
    let columns = FlatSamples { samples: &samples[..], layout, color_hint: None };
    assert_eq!(TensorView::from_flat_samples(columns)?.get(&[2, 1, 0])?, 5);
    let short = FlatSamples { samples: &samples[1..], layout, color_hint: None };
    assert_rejected(TensorView::from_flat_samples(short), "data: ");
    let layout = SampleLayout { width_stride: 0, ..layout };
    let aliased = FlatSamples { samples: &mut samples[..], layout, color_hint: None };
    assert_rejected(TensorViewMut::from_flat_samples(aliased), "strides: ");
    Ok(())
}

#[test]
fn warping_a_sub_image_is_one_call_that_keeps_the_colour_space() -> Result<()> {
    let (context, mut image) = (&Context::cpu()?, photo());
    image.set_color_space(Cicp::DISPLAY_P3).unwrap();
    let part = image.view(3, 2, 4, 3);
    let mirrored = warp().layout(Layout::Nchw).forward_image(context, &part, &MIRROR)?;
    assert_eq!(mirrored.as_raw(), imageops::flip_horizontal(&*part).as_raw());
    assert_eq!(mirrored.color_space(), Cicp::DISPLAY_P3);

    let floats = DynamicImage::from(part.to_image()).into_rgba32f();
    let mirrored = warp().forward_image(context, &floats, &[MIRROR])?;
    assert_eq!(mirrored.as_raw(), imageops::flip_horizontal(&floats).as_raw());
    Ok(())
}

#[test]
fn warping_into_a_sub_image_leaves_the_rest() -> Result<()> {
    let (context, image) = (&Context::cpu()?, photo());
    let (part, mut canvas) = (image.view(3, 2, 4, 3), RgbImage::from_pixel(8, 6, Rgb([9; 3])));
    let mut want = canvas.clone();
    want.copy_from(&imageops::flip_horizontal(&*part), 1, 2).unwrap();

    let warp = warp().border(Border::Transparent);
    warp.forward_image_into(context, &part, &MIRROR, &mut canvas.sub_image(1, 2, 4, 3))?;
    assert_eq!(canvas, want);
    assert_rejected(warp.forward_image_into(context, &part, &MIRROR, &mut canvas), "output");
    Ok(())
}

#[test]
fn images_are_resized_and_made_tensors_as_they_are() -> Result<()> {
    let (context, image) = (&Context::cpu()?, photo());
    let (part, resize) = (image.view(2, 4, 2, 2), Resize::new([1, 1]).layout(Layout::Nchw));
    // The mean of (20, 40, 8), (30, 40, 12), (20, 50, 10) and (30, 50, 15).
    assert_eq!(resize.forward_image(context, &part)?.as_raw(), &[25, 45, 11]);
    let mut canvas = RgbImage::new(2, 1);
    resize.forward_image_into(context, &part, &mut canvas.sub_image(1, 0, 1, 1))?;
    assert_eq!(canvas.as_raw(), &[0, 0, 0, 25, 45, 11]);

    let (tensor, _) = ImageToTensor::new([7, 9]).forward(context, &image)?;
    assert_eq!(tensor.view().get(&[1, 5, 8])?, 50.0);
    Ok(())
}

#[test]
fn crops_come_straight_from_an_image() -> Result<()> {
    let (context, image, crop) = (&Context::cpu()?, photo(), Crop::quads([1, 1]));
    let pixel = [Quad::new([[1.0, 2.0], [2.0, 2.0], [2.0, 3.0], [1.0, 3.0]])];
    assert_eq!(crop.forward(context, &image, &pixel, None)?.batch.as_slice()?, [10.0, 20.0, 2.0]);
    let part = image.view(3, 2, 4, 3);
    let crops = crop.forward(context, TensorView::from_image(&part)?, &pixel, None)?;
    assert_eq!(crops.batch.as_slice()?, [40.0, 40.0, 16.0]);
    Ok(())
}

#[test]
fn only_one_image_with_the_pixels_channels_converts() -> Result<()> {
    for shape in [&[2, 2, 4][..], &[2, 2, 2, 3], &[2, 3], &[0, u32::MAX as usize + 1, 3]] {
        let tensor = Tensor::<u8>::zeros(&Context::cpu()?, shape)?;
        assert_rejected(tensor.into_image::<Rgb<u8>>(), "tensor: expected [H, W, 3]");
    }
    Ok(())
}
