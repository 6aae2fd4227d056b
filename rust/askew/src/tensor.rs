//! Typed tensors, owned and borrowed.
//!
//! `layout` does the index arithmetic, in safe code. `raw` joins a layout to a pointer. The public
//! types add only ownership to that.

mod dlpack;
mod element;
mod handle;
mod layout;
mod lists;
mod loan;
mod memory;
mod output;
mod owned;
mod raw;
mod shape;
mod view;
mod view_mut;

pub use dlpack::ForeignTensor;
pub use element::{Coordinate, CoordinateFor, Element, Float, Pixel};
pub(crate) use lists::{SLICE_FITS, like_slices};
pub(crate) use loan::{Lend, lend};
pub use owned::Tensor;
pub use shape::Shape;
pub use view::TensorView;
pub use view_mut::TensorViewMut;
