//! Draws smooth lines and dots.

use image::RgbImage;

/// Red, green and blue, from 0 to 255.
pub type Colour = [f32; 3];

/// `[x, y]` in pixels, with pixel centres at whole numbers.
pub type Point = [f32; 2];

/// Goes from `from` at a `share` of 0 or less to `to` at 1 or more.
pub fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    std::array::from_fn(|i| from[i] + (to[i] - from[i]) * share.clamp(0.0, 1.0))
}

/// Draws a line through `points`, with round ends.
pub fn line(image: &mut RgbImage, points: &[Point], width: f32, colour: Colour) {
    for pair in points.windows(2) {
        segment(image, pair[0], pair[1], width / 2.0, colour);
    }
}

pub fn dot(image: &mut RgbImage, centre: Point, radius: f32, colour: Colour) {
    segment(image, centre, centre, radius, colour);
}

fn segment(image: &mut RgbImage, from: Point, to: Point, radius: f32, colour: Colour) {
    let near = |axis: usize, size: u32| {
        let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
        (low - radius) as u32..size.min((high + radius + 2.0) as u32)
    };
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    let length_squared = (dx * dx + dy * dy).max(f32::MIN_POSITIVE);
    for row in near(1, image.height()) {
        for column in near(0, image.width()) {
            let [x, y] = [column as f32 - from[0], row as f32 - from[1]];
            let along = ((x * dx + y * dy) / length_squared).clamp(0.0, 1.0);
            let cover = radius + 0.5 - (x - along * dx).hypot(y - along * dy);
            if cover <= 0.0 {
                continue;
            }
            let pixel = &mut image[(column, row)].0;
            *pixel = mix(pixel.map(f32::from), colour, cover).map(|value| value.round() as u8);
        }
    }
}
