//! The photos that crops are cut from.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::tensor::Lend;
use crate::{Error, Indices, Result, TensorView, sys};

/// The most photos whose handles are kept on the stack, where each takes 264 bytes.
const ON_STACK: usize = 64;

type Handle = *const sys::askew_tensor;
type Storage = MaybeUninit<sys::askew_tensor_storage>;

/// What a [`Crop`](crate::Crop) cuts from. Each photo is `[H, W, C]`, and whatever converts to one view
/// converts to this by itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Photos<'a> {
    /// Every crop is from this photo.
    One(TensorView<'a, u8>),
    /// Each crop names its photo. A call with more than 64 allocates a list of their handles.
    Several {
        /// They have the same `C`, and may differ in size.
        images: &'a [TensorView<'a, u8>],
        /// `[K]`: the place in `images` of each crop's photo.
        image_index: Indices<'a>,
    },
}

impl<'a, P: Into<TensorView<'a, u8>>> From<P> for Photos<'a> {
    fn from(photo: P) -> Self {
        Self::One(photo.into())
    }
}

impl<'a> Photos<'a> {
    pub(super) fn images(&self) -> &[TensorView<'a, u8>] {
        match self {
            Self::One(photo) => slice::from_ref(photo),
            Self::Several { images, .. } => images,
        }
    }

    pub(super) fn image_index(&self) -> Option<Indices<'a>> {
        match self {
            Self::One(_) => None,
            Self::Several { image_index, .. } => Some(*image_index),
        }
    }

    /// Gives `call` a handle to each photo, which is valid until it returns.
    pub(super) fn lend(&self, call: impl FnOnce(&[Handle]) -> Result<()>) -> Result<()> {
        let images = self.images();
        let lend_in = |storages: &mut [Storage], handles: &mut [Handle]| {
            for ((image, storage), handle) in images.iter().zip(storages).zip(&mut *handles) {
                *handle = image.lend(storage, "images")?;
            }
            call(&handles[..images.len()])
        };
        if images.len() <= ON_STACK {
            return lend_in(&mut [Storage::uninit(); ON_STACK], &mut [ptr::null(); ON_STACK]);
        }
        let count = images.len();
        lend_in(&mut repeated(Storage::uninit(), count)?, &mut repeated(ptr::null(), count)?)
    }
}

/// As `vec![value; count]`, which would abort when memory runs out.
fn repeated<T: Copy>(value: T, count: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(count).map_err(|_| {
        let code = sys::ASKEW_ERROR_OUT_OF_MEMORY;
        Error::new(code, format_args!("images: no memory for a list of {count}"))
    })?;
    list.resize(count, value);
    Ok(list)
}
