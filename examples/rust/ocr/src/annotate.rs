//! Outlines each line on the photo, and gives it its number in the table.

use image::{Rgb, RgbImage};

use crate::reader::Line;

/// Neighbouring lines take turns.
const COLOURS: [Rgb<u8>; 2] = [Rgb([220, 70, 0]), Rgb([0, 90, 220])];
const WHITE: Rgb<u8> = Rgb([255; 3]);

/// Five rows of three dots: an octal digit for each row, from the top.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];

pub fn draw(photo: &mut RgbImage, lines: &[Line]) {
    let pen = 1 + photo.width().max(photo.height()) / 700;
    for (line, &colour) in lines.iter().zip(COLOURS.iter().cycle()) {
        let corners = line.quad.corners;
        for side in 0..4 {
            stroke(photo, corners[side], corners[(side + 1) % 4], pen, colour);
        }
    }
    for ((number, line), &colour) in (1..).zip(lines).zip(COLOURS.iter().cycle()) {
        label(photo, line.quad.corners[0], number, 2 * pen, colour);
    }
}

fn fill(photo: &mut RgbImage, [left, top]: [u32; 2], [width, height]: [u32; 2], colour: Rgb<u8>) {
    for y in top..photo.height().min(top + height) {
        for x in left..photo.width().min(left + width) {
            photo[(x, y)] = colour;
        }
    }
}

fn stroke(photo: &mut RgbImage, from: [f32; 2], to: [f32; 2], pen: u32, colour: Rgb<u8>) {
    let steps = (to[0] - from[0]).hypot(to[1] - from[1]).ceil().max(1.0);
    for step in 0..=steps as u32 {
        let at = |axis: usize| from[axis] + (to[axis] - from[axis]) * step as f32 / steps;
        fill(photo, [0, 1].map(|axis| (at(axis) - pen as f32 / 2.0) as u32), [pen; 2], colour);
    }
}

/// To the left of `corner`, or if there is no room, at the photo's edge.
fn label(photo: &mut RgbImage, corner: [f32; 2], number: usize, dot: u32, colour: Rgb<u8>) {
    let digits = number.to_string();
    let size = [(4 * digits.len() as u32 + 1) * dot, 7 * dot];
    let [left, top] = [(corner[0] as u32).saturating_sub(size[0]), corner[1] as u32];
    fill(photo, [left, top], size, colour);
    for (place, digit) in (0..).zip(digits.bytes()) {
        let shape = DIGITS[usize::from(digit - b'0')];
        for index in (0..15).filter(|index| shape >> (14 - index) & 1 == 1) {
            let at = [left + (1 + 4 * place + index % 3) * dot, top + (1 + index / 3) * dot];
            fill(photo, at, [dot; 2], WHITE);
        }
    }
}
