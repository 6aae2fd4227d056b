//! Region pooling: six operators that cut boxes into bins, and average each bin.

mod deformable;
mod fixed;

pub use deformable::{DeformPsRoiPool, DeformRoiPool, RoiGradients};
pub use fixed::{PsRoiAlign, PsRoiPool, RoiAlign, RoiAlignRotated};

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
