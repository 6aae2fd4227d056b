//! Batches of crops. Every expected value is worked out by hand.

use askew::{Border, Context, Crop, Direction, Interpolation, Photos, Result, TensorView};

use crate::support::{assert_rejected, gpu};

/// Two rows of three pixels.
const PHOTO: [u8; 6] = [1, 2, 3, 4, 5, 6];

fn rectangle(left: f64, top: f64, right: f64, bottom: f64) -> [f64; 8] {
    [left, top, right, top, right, bottom, left, bottom]
}

fn quads(corners: &[[f64; 8]]) -> TensorView<'_, f64> {
    TensorView::new(corners.as_flattened(), &[corners.len(), 4, 2]).unwrap()
}

#[track_caller]
fn assert_near<T: Copy + Into<f64>>(got: &[T], want: &[f64]) {
    let got: Vec<f64> = got.iter().map(|&value| value.into()).collect();
    let near = got.len() == want.len() && got.iter().zip(want).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(near, "expected {want:?}, got {got:?}");
}

#[test]
fn channels_are_swapped_and_then_normalised() -> Result<()> {
    let pixel = TensorView::new(&[10_u8, 20, 30], &[1, 1, 3])?;
    let crop = Crop::quads([1, 1]).swap_rb(true).mean(&[2.0, 4.0, 6.0]).std(&[1.0, 2.0, 4.0]);
    let corners = [rectangle(0.0, 0.0, 1.0, 1.0)];
    let crops = crop.forward(&Context::cpu()?, pixel, quads(&corners), None)?;
    assert_eq!(crops.batch.shape(), [1, 3, 1, 1]);
    assert_near(crops.batch.as_slice()?, &[28.0, 8.0, 1.0]);
    Ok(())
}

#[test]
fn turns_show_in_the_pixels_the_widths_and_the_matrices() -> Result<()> {
    let (context, photo) = (Context::cpu()?, TensorView::new(&PHOTO, &[2, 3, 1])?);
    let corners = [rectangle(2.0, 0.0, 3.0, 2.0), rectangle(0.0, 1.0, 3.0, 2.0)];
    let half_turn = Some(TensorView::new(&[false, true], &[2])?);
    let crop = Crop::quads([1, 4]).keep_aspect(true).turn_tall(1.5).pad_value(-1.0);

    let crops = crop.forward(&context, photo, quads(&corners), half_turn)?;
    assert_near(crops.batch.as_slice()?, &[3.0, 6.0, -1.0, -1.0, 6.0, 5.0, 4.0, -1.0]);

    let column = [0.0, -1.0, 2.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let reversed = [-1.0, 0.0, 2.0, 0.0, -1.0, 1.0, 0.0, 0.0, 1.0];
    let measured = crop.measure(&context, quads(&corners), half_turn)?;
    for (widths, matrices) in [(crops.widths, crops.matrices), measured] {
        assert_eq!(widths.as_slice()?, [2, 3]);
        assert_near(matrices.as_slice()?, [column, reversed].as_flattened());
    }
    Ok(())
}

#[test]
fn matrices_crop_too_and_a_singular_one_is_flagged() -> Result<()> {
    let photo = TensorView::new(&PHOTO, &[2, 3, 1])?;
    let entries = [[1.0_f32, 0.0, -1.25, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0], [1.0; 9]];
    let matrices = TensorView::new(entries.as_flattened(), &[2, 3, 3])?;
    let crop = Crop::matrices([1, 3], Direction::InputToOutput).pad_value(9.0);
    let crop = crop.interpolation(Interpolation::Nearest).border(Border::Constant);

    let crops = crop.forward(&Context::cpu()?, photo, matrices, None)?;
    assert_eq!(crops.widths.as_slice()?, [3, 0]);
    assert_near(crops.batch.as_slice()?, &[5.0, 6.0, 0.0, 9.0, 9.0, 9.0]);
    Ok(())
}

#[test]
fn any_number_of_photos_can_be_cropped() -> Result<()> {
    let (context, codes) = (Context::cpu()?, Vec::from_iter(0..=u8::MAX));
    let images = codes.chunks(1).map(|code| TensorView::new(code, &[1, 1, 1]));
    let images = images.collect::<Result<Vec<_>>>()?;
    let corners = [rectangle(0.0, 0.0, 1.0, 1.0); 2];
    for count in [1, 64, 65, 256] {
        let last = [count - 1, 0];
        let image_index = TensorView::new(&last, &[2])?.into();
        let photos = Photos::Several { images: &images[..count as usize], image_index };
        let crops = Crop::quads([1, 1]).forward(&context, photos, quads(&corners), None)?;
        assert_near(crops.batch.as_slice()?, &last.map(<f64 as From<i32>>::from));
    }
    Ok(())
}

#[test]
fn mistakes_are_errors_that_name_the_argument() -> Result<()> {
    let (context, photo) = (Context::cpu()?, TensorView::new(&PHOTO, &[2, 3, 1])?);
    let (crop, corners) = (Crop::quads([2, 2]), [rectangle(0.0, 0.0, 2.0, 2.0)]);
    for (crop, start) in [
        (crop.turn_tall(0.0), "turn_tall"),
        (crop.turn_tall(-1.0), "turn_tall"),
        (crop.std(&[0.0]), "std"),
        (crop.mean(&[1.0, 2.0]), "mean"),
        (crop.swap_rb(true), "swap_rb"),
        (crop.border(Border::Transparent), "border"),
    ] {
        assert_rejected(crop.forward(&context, photo, quads(&corners), None), start);
    }
    let by_matrix = Crop::matrices([2, 2], Direction::OutputToInput);
    assert_rejected(by_matrix.forward(&context, photo, quads(&corners), None), "matrices: ");

    let image_index = TensorView::new(&[1], &[1])?.into();
    for (images, start) in [(&[][..], "images: "), (&[photo], "image_index")] {
        let photos = Photos::Several { images, image_index };
        assert_rejected(crop.forward(&context, photos, quads(&corners), None), start);
    }
    Ok(())
}

#[test]
fn a_gpu_crops_its_own_photos_only() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let on_host = TensorView::new(&PHOTO, &[2, 3, 1])?;
    let corners = quads(&[rectangle(1.0, 1.0, 3.0, 2.0)]).to_tensor(&gpu)?;
    let (crop, photo) = (Crop::quads([1, 3]).keep_aspect(true), on_host.to_tensor(&gpu)?);

    let crops = crop.forward(&gpu, photo.view(), corners.view(), None)?;
    assert_near(crops.batch.view().to_host(&gpu)?.as_slice()?, &[5.0, 6.0, 0.0]);
    assert_eq!(crops.widths.view().to_host(&gpu)?.as_slice()?, [2]);
    assert_rejected(crop.forward(&gpu, on_host, corners.view(), None), "image");
    Ok(())
}
