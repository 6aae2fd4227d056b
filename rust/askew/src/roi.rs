//! Region pooling: six operators that cut boxes into bins, and average each bin.

mod deformable;
mod fixed;

pub use deformable::{DeformPsRoiPool, DeformRoiPool};
pub use fixed::{PsRoiAlign, PsRoiPool, RoiAlign, RoiAlignRotated};

use crate::Float;

/// The types that boxes may have when the input has type `T`: `T` itself, and `f32` if `T` has 16
/// bits. Prefer that, as `f16` has no fractions from 1024 on.
pub trait RoiCoordinate<T: Float>: Float {}

impl<T: Float> RoiCoordinate<T> for T {}
#[cfg(feature = "half")]
impl RoiCoordinate<half::f16> for f32 {}
#[cfg(feature = "half")]
impl RoiCoordinate<half::bf16> for f32 {}

/// The methods of every operator. It has `spatial_scale`, and `options()` gives its C options.
macro_rules! shared_methods {
    ($query:ident) => {
        /// Input pixels per unit of the boxes. Positive, and 1 by default.
        pub const fn spatial_scale(self, spatial_scale: f64) -> Self {
            Self { spatial_scale, ..self }
        }

        /// The output's shape, `[K, O, oH, oW]`.
        pub fn output_shape(&self, input: &[usize], rois: &[usize]) -> Result<Shape> {
            let (input, rois) = (Shape::raw(input, "input")?, Shape::raw(rois, "rois")?);
            let options = self.options()?;
            // SAFETY: every pointer is to a local.
            Shape::query(|output| unsafe { sys::$query(&input, &rois, &options, output) })
        }
    };
}
use shared_methods;

macro_rules! sampling_ratio {
    () => {
        /// The samples along each side of a bin, up to 256. The default, 0, is about one a pixel.
        pub const fn sampling_ratio(self, sampling_ratio: usize) -> Self {
            Self { sampling_ratio, ..self }
        }
    };
}
use sampling_ratio;
