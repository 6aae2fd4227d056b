//! Heatmaps to quads, shapes through matrices, and similarities.

use askew::{
    Context, HeatmapToQuads, MapBoxes, MapPoints, MapQuads, Quad, Result, TensorView,
    similarity_transform,
};

use crate::support::{assert_rejected, gpu};

/// Bars of 9 by 5 pixels: 0.5 at (2, 3), and 1 at (20, 1).
fn two_bars() -> Vec<f32> {
    let mut map = [[0.0; 32]; 10];
    map[3..8].iter_mut().for_each(|row| row[2..11].fill(0.5));
    map[1..6].iter_mut().for_each(|row| row[20..29].fill(1.0));
    map.concat()
}

#[test]
fn each_option_of_a_heatmap_reaches_the_library() -> Result<()> {
    let (context, map) = (&Context::cpu()?, two_bars());
    let map = TensorView::new(&map, &[10, 32])?;
    let scores = |finder: HeatmapToQuads| finder.forward(context, map)?.1.into_vec();
    assert_eq!(scores(HeatmapToQuads::default())?, [0.75]);

    let finder = HeatmapToQuads::new().dilate(false).unclip(0.75);
    assert_eq!(scores(finder)?, [0.5, 1.0]);
    assert_eq!(scores(finder.line_gap(1.0))?, [1.0, 0.5]);
    for picky in [finder.threshold(0.5), finder.box_threshold(0.6), finder.max_candidates(1)] {
        assert_eq!(scores(picky)?, [1.0]);
    }
    for picky in [finder.min_side(4.1), finder.min_unclipped_side(6.1)] {
        assert!(scores(picky)?.is_empty());
    }
    assert_eq!(*finder.max_candidates(usize::MAX).output_shape(&[10, 32])?, [80, 4, 2]);

    let (mut quads, mut scores) = ([Quad::<f64>::default()], [0.0]);
    assert_eq!(finder.forward_into(context, map, &mut quads, &mut scores)?, 2);
    assert_eq!(quads[0].corners, [[19.5, 0.5], [29.5, 0.5], [29.5, 6.5], [19.5, 6.5]]);
    Ok(())
}

#[test]
fn only_an_f64_map_gives_f64_results() -> Result<()> {
    let context = &Context::cpu()?;
    let map: Vec<f64> = two_bars().into_iter().map(|value| f64::from(value) * 0.9).collect();
    let finder = HeatmapToQuads::new().dilate(false).unclip(0.75);
    let (quads, scores) = finder.forward(context, TensorView::new(&map, &[10, 32])?)?;
    assert_eq!(quads.as_quads()?[0].corners[0], [19.5, 0.5]);
    assert!((scores.view().get(&[0])? - 0.9).abs() < 1e-12);

    let (none, _) = finder.forward(context, TensorView::new(&[0.0_f32; 4], &[2, 2])?)?;
    assert_eq!(none.shape(), [0, 4, 2]);
    assert_eq!(none.into_quads()?, Vec::<Quad<f32>>::new());
    Ok(())
}

#[test]
fn pairs_are_points() -> Result<()> {
    let (context, shift) =
        (&Context::cpu()?, &[[1.0, 0.0, 10.0], [0.0, 1.0, 20.0], [0.0, 0.0, 1.0]]);
    let (points, mut moved) = (vec![[1.0_f32, 2.0], [3.0, 4.0]], [[0.0; 2]; 2]);
    MapPoints::new().forward_into(context, &points, shift, &mut moved)?;
    assert_eq!(moved, [[11.0, 22.0], [13.0, 24.0]]);

    let mut rows = vec![[[0.0; 2]; 2]];
    MapPoints::new().inverse(true).forward_into(context, &[moved], shift, &mut rows)?;
    assert_eq!(rows[0][..], points);
    Ok(())
}

#[test]
fn a_fitted_matrix_maps_its_points_on_any_device() -> Result<()> {
    for context in &[Some(Context::cpu()?), gpu()].into_iter().flatten().collect::<Vec<_>>() {
        let from = TensorView::new(&[0.0_f32, 0.0, 1.0, 0.0], &[1, 2, 2])?.to_tensor(context)?;
        let to = TensorView::new(&[5.0, 6.0, 5.0, 8.0], &[1, 2, 2])?.to_tensor(context)?;
        let (matrices, _) = similarity_transform(context, &from, &to)?;
        let there = MapPoints::new().forward(context, &from, &matrices)?;
        assert_eq!(there.view().to_host(context)?.as_slice()?, [5.0, 6.0, 5.0, 8.0]);
        let back = MapPoints::new().inverse(true).forward(context, &there, &matrices)?;
        assert_eq!(back.view().to_host(context)?.as_slice()?, [0.0, 0.0, 1.0, 0.0]);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let (context, flat) = (&Context::cpu()?, TensorView::new(&[0.0_f32; 4], &[2, 2])?);
    let finder = HeatmapToQuads::new();
    assert_rejected(finder.forward(context, &two_bars()), "heatmap");
    assert_rejected(finder.min_unclipped_side(-1.0).forward(context, flat), "min_unclipped_side");
    assert_rejected(similarity_transform(context, flat, flat), "from_points");
    assert_rejected(MapPoints::new().forward(context, flat, flat), "matrices");
    assert_rejected(MapQuads::new().forward(context, flat, &[[0.0; 3]; 3]), "quads");
    assert_rejected(MapBoxes::new().forward(context, flat, &[[0.0; 3]; 3]), "boxes");
    Ok(())
}
