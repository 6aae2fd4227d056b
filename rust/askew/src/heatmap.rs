//! From a text detector's probability map to scored quads.

use crate::error::reject;
use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, Coordinate, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// Finds a scored quad around each bright region of a map `[H, W]`, as PP-OCR does. CPU only.
///
/// Lit pixels that touch form a region, whose least rectangle is scored by the map's mean over it
/// and then grown. NaN is background. Quads lie on the map's pixel edges, and are clamped to it.
/// Corners run clockwise from the upper of the two leftmost, and quads come in reading order. The
/// defaults are RapidOCR's.
///
/// ```
/// use askew::{Context, HeatmapToQuads, Quad, TensorView};
///
/// // One line of text, 30 pixels by 10.
/// let mut map = [[0.0_f32; 64]; 32];
/// map[10..20].iter_mut().for_each(|row| row[20..50].fill(1.0));
/// let map = TensorView::new(map.as_flattened(), &[32, 64])?;
///
/// let (quads, scores) = HeatmapToQuads::new().forward(&Context::cpu()?, map)?;
/// let corners = [[14.0, 4.0], [56.0, 4.0], [56.0, 26.0], [14.0, 26.0]];
/// assert_eq!(quads.into_quads()?, [Quad { corners }]);
/// assert!(scores.as_slice()?[0] > 0.87);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct HeatmapToQuads {
    threshold: f64,
    box_threshold: f64,
    unclip: f64,
    min_side: f64,
    min_unclipped_side: Option<f64>,
    line_gap: f64,
    max_candidates: usize,
    dilate: bool,
}

impl Default for HeatmapToQuads {
    fn default() -> Self {
        Self::new()
    }
}

impl HeatmapToQuads {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            threshold: 0.3,
            box_threshold: 0.5,
            unclip: 1.6,
            min_side: 3.0,
            min_unclipped_side: None,
            line_gap: 10.0,
            max_candidates: 1000,
            dilate: true,
        }
    }

    /// A pixel is lit if it is strictly greater. 0.3 by default.
    pub const fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Drops a region whose rectangle has a lower mean. 0.5 by default.
    pub const fn box_threshold(self, box_threshold: f64) -> Self {
        Self { box_threshold, ..self }
    }

    /// Moves each side out by `unclip * area / perimeter`. 1.6 by default.
    pub const fn unclip(self, unclip: f64) -> Self {
        Self { unclip, ..self }
    }

    /// Drops a region whose rectangle has a shorter side. 3 by default.
    pub const fn min_side(self, min_side: f64) -> Self {
        Self { min_side, ..self }
    }

    /// As [`min_side`](Self::min_side), once the sides have moved out. By default it is 2 more.
    pub const fn min_unclipped_side(self, side: f64) -> Self {
        Self { min_unclipped_side: Some(side), ..self }
    }

    /// A step down of this much starts a new line of the reading order. 10 by default.
    pub const fn line_gap(self, line_gap: f64) -> Self {
        Self { line_gap, ..self }
    }

    /// Keeps at most this many quads: those with the best scores. 1000 by default.
    pub const fn max_candidates(self, max_candidates: usize) -> Self {
        Self { max_candidates, ..self }
    }

    /// Also lights the three pixels to the right of and below each lit one. On by default.
    pub const fn dilate(self, dilate: bool) -> Self {
        Self { dilate, ..self }
    }

    /// A shape `[capacity, 4, 2]` that has room for all the quads of any map of this shape.
    pub fn output_shape(&self, heatmap: &[usize]) -> Result<Shape> {
        let (heatmap, options) = (Shape::raw(heatmap, "heatmap")?, self.options()?);
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe {
            sys::askew_heatmap_to_quads_output_shape(&heatmap, &options, output)
        })
    }

    /// The quads, `[K, 4, 2]`, and their scores, `[K]`. They are `f32`, unless the map is `f64`.
    #[expect(clippy::type_complexity, reason = "a name for the pair would only hide it")]
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        heatmap: impl Into<TensorView<'t, T>>,
    ) -> Result<(Tensor<T::Coordinate>, Tensor<T::Coordinate>)> {
        let heatmap = heatmap.into();
        let room = self.output_shape(heatmap.shape())?;
        let mut quads = Tensor::zeros(context, &room)?;
        let mut scores = Tensor::zeros(context, &room[..1])?;
        let count = self.forward_into(context, heatmap, quads.view_mut(), scores.view_mut())?;
        let kept = |rows: Tensor<_>| rows.view().narrow(0, 0..count)?.to_tensor(context);
        Ok((kept(quads)?, kept(scores)?))
    }

    /// Fills `quads`, `[capacity, 4, 2]`, and `scores`, `[capacity]`, with the results and then
    /// zeros. It returns how many are kept. If that exceeds the capacity, the worst did not fit.
    pub fn forward_into<'t, T: Float, C: Coordinate>(
        &self,
        context: &Context,
        heatmap: impl Into<TensorView<'t, T>>,
        quads: impl Into<TensorViewMut<'t, C>>,
        scores: impl Into<TensorViewMut<'t, C>>,
    ) -> Result<usize> {
        let (heatmap, quads, scores) = (heatmap.into(), quads.into(), scores.into());
        let (options, mut kept) = (self.options()?, [0_i64]);
        let count = TensorViewMut::<i64>::from(&mut kept);
        lend!(context, heatmap, quads, scores, count);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_heatmap_to_quads(context, heatmap, &options, quads, scores, count)
        })?;
        Ok(ffi::count(kept[0]))
    }

    fn options(&self) -> Result<sys::askew_heatmap_options> {
        // To the library, -1 would mean the default.
        if let Some(side @ ..0.0) = self.min_unclipped_side {
            reject!("min_unclipped_side: expected a finite number of at least 0, got {side}");
        }
        Ok(sys::askew_heatmap_options {
            struct_size: ffi::struct_size::<sys::askew_heatmap_options>(),
            threshold: self.threshold,
            box_threshold: self.box_threshold,
            unclip: self.unclip,
            min_side: self.min_side,
            min_unclipped_side: self.min_unclipped_side.unwrap_or(-1.0),
            line_gap: self.line_gap,
            max_candidates: self.max_candidates.try_into().unwrap_or(i64::MAX),
            dilate: self.dilate.into(),
        })
    }
}
