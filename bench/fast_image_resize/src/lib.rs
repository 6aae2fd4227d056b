//! Lets the benchmark call `fast_image_resize` through ctypes.

use std::slice;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{F32, F32x3, U8, U8x3, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// What a program would keep from one frame to the next.
pub struct Peer {
    resizer: Resizer,
    pool: ThreadPool,
}

/// A dense image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Image {
    address: usize,
    height: u32,
    width: u32,
}

impl Image {
    fn pixels(self) -> usize {
        self.height as usize * self.width as usize
    }
}

/// A peer that lasts as long as the process.
#[unsafe(no_mangle)]
pub extern "C" fn peer_new(threads: usize) -> Option<&'static mut Peer> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().ok()?;
    Some(Box::leak(Box::new(Peer { resizer: Resizer::new(), pool })))
}

/// Resizes `calls` times, and says whether it could. `filter` is 0 for nearest, 1 for linear and 2
/// for cubic.
///
/// # Safety
/// The images are apart, and hold their pixels, each of `channels` floats or bytes. `seconds` has
/// room for the time of each call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_resize(
    peer: &mut Peer,
    input: Image,
    output: Image,
    channels: u32,
    floats: bool,
    filter: u32,
    antialias: bool,
    calls: u32,
    seconds: *mut f64,
) -> bool {
    let kernel = if filter == 1 { FilterType::Bilinear } else { FilterType::CatmullRom };
    let algorithm = match (filter, antialias) {
        (0, _) => ResizeAlg::Nearest,
        (_, true) => ResizeAlg::Convolution(kernel),
        (_, false) => ResizeAlg::Interpolation(kernel),
    };
    // A fourth channel is resized like the others, as askew and OpenCV do.
    let options = ResizeOptions::new().resize_alg(algorithm).use_alpha(false);
    let resize = match (floats, channels) {
        (false, 1) => resize::<U8>,
        (false, 3) => resize::<U8x3>,
        (false, 4) => resize::<U8x4>,
        (true, 1) => resize::<F32>,
        (true, 3) => resize::<F32x3>,
        _ => return false,
    };
    // SAFETY: the caller gives room for a time for each call.
    let seconds = unsafe { slice::from_raw_parts_mut(seconds, calls as usize) };
    // The clock runs inside the pool, so that handing the work to it is not counted.
    peer.pool.install(|| {
        seconds.iter_mut().all(|time| {
            let start = std::time::Instant::now();
            // SAFETY: the caller vouches for the images.
            let done = unsafe { resize(&mut peer.resizer, input, output, &options) };
            *time = start.elapsed().as_secs_f64();
            done.is_some()
        })
    })
}

/// # Safety
/// The images are apart, and hold their pixels of type `P`.
unsafe fn resize<P: PixelTrait>(
    resizer: &mut Resizer,
    input: Image,
    output: Image,
    options: &ResizeOptions,
) -> Option<()> {
    // SAFETY: as above.
    let from = unsafe { slice::from_raw_parts(input.address as *const P, input.pixels()) };
    // SAFETY: as above.
    let to = unsafe { slice::from_raw_parts_mut(output.address as *mut P, output.pixels()) };
    let from = TypedImageRef::new(input.width, input.height, from).ok()?;
    let mut to = TypedImage::from_pixels_slice(output.width, output.height, to).ok()?;
    resizer.resize_typed(&from, &mut to, options).ok()
}
