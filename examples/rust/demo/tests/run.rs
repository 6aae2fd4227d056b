//! Runs the demo as a user does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, Luma, Rgb, RgbImage, Rgba, RgbaImage,
    imageops,
};

/// The top left corner of the first panel.
const CORNER: (u32, u32) = (24, 58);

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn demo(folder: &Path, arguments: &[&str]) -> Output {
    let program = env!("CARGO_BIN_EXE_askew-demo");
    Command::new(program).args(arguments).current_dir(folder).output().unwrap()
}

fn sheet(folder: &Path, arguments: &[&str]) -> RgbImage {
    let output = demo(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains(&format!("SIMD target: {}, threads: ", askew::simd_target().unwrap())));
    image::open(folder.join("askew-demo.png")).unwrap().into_rgb8()
}

#[test]
fn its_own_scene_is_bent_in_the_middle_only() {
    let sheet = sheet(&empty_folder("scene"), &[]);
    assert_eq!(sheet.dimensions(), (3 * 640 + 4 * 24, 3 * (58 + 480 + 24)));
    let change = |(x, y): (u32, u32)| {
        let red = |panel: u32| sheet[(CORNER.0 + panel * 664 + x, CORNER.1 + y)][0];
        u32::from(red(0).abs_diff(red(2)))
    };
    assert!((0..640).map(|x| change((x, 0))).all(|change| change <= 1));
    assert!((220..420).map(|x| change((x, 300))).sum::<u32>() > 200 * 20);
}

#[test]
fn a_flat_photo_of_any_kind_and_size_stays_flat() {
    let folder = empty_folder("flat");
    let cases: [(DynamicImage, [u8; 3]); 4] = [
        (GrayImage::from_pixel(1, 1, Luma([90])).into(), [90; 3]),
        (RgbImage::from_pixel(3, 5000, Rgb([10, 120, 250])).into(), [10, 120, 250]),
        (RgbaImage::from_pixel(700, 2, Rgba([0, 0, 0, 51])).into(), [204; 3]),
        (ImageBuffer::from_pixel(50, 1, Luma([257 * 33_u16])).into(), [33; 3]),
    ];
    for (photo, colour) in cases {
        photo.save(folder.join("photo.png")).unwrap();
        let sheet = sheet(&folder, &["photo.png"]);
        // The last panel is at least as wide as its caption, of six letters.
        let panel = if photo.width() >= photo.height() { 640 } else { 6 * 18 };
        assert_eq!(sheet[CORNER].0, colour);
        assert_eq!(sheet[(sheet.width() - 24 - panel, CORNER.1)].0, colour);
    }
}

#[test]
fn a_photo_is_turned_as_its_exif_says() {
    let folder = empty_folder("exif");
    let photo = GrayImage::from_fn(640, 32, |x, _| Luma([if x < 320 { 0 } else { 255 }]));
    let mut encoder = JpegEncoder::new(fs::File::create(folder.join("photo.jpg")).unwrap());
    // One entry: orientation (0x112) is 6, a quarter turn clockwise.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    photo.write_with_encoder(encoder).unwrap();

    let sheet = sheet(&folder, &["photo.jpg"]);
    assert!(sheet[CORNER][0] < 5);
    assert!(sheet[(CORNER.0, CORNER.1 + 639)][0] > 250);
}

#[test]
fn a_mistake_is_explained_and_nothing_is_written() {
    let folder = empty_folder("mistakes");
    fs::write(folder.join("text.png"), "not a picture").unwrap();
    fs::write(folder.join("short.png"), b"\x89PNG\r\n\x1a\n").unwrap();
    for (arguments, message) in [
        (&["missing.jpg"][..], "cannot read missing.jpg: "),
        (&["text.png"], "cannot read text.png: expected a PNG or JPEG"),
        (&["short.png"], "cannot read short.png: "),
        (&["--output", "out.gif"], "--output: expected a .png or .jpg file, got out.gif"),
        (&["--output"], "--output: expected a file"),
        (&["--fast"], "unexpected argument --fast"),
    ] {
        let output = demo(&folder, arguments);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

/// A photo in which no two pixels are alike.
fn save_chart(folder: &Path) -> RgbImage {
    let chart = RgbImage::from_fn(60, 40, |x, y| Rgb([4 * x as u8, 6 * y as u8, 77]));
    chart.save(folder.join("chart.png")).unwrap();
    chart
}

#[test]
fn upright_corners_in_any_spelling_cut_out_exactly_those_pixels() {
    let folder = empty_folder("spellings");
    let want = imageops::crop_imm(&save_chart(&folder), 10, 5, 30, 20).to_image();
    for arguments in [
        &["chart.png", "--corners", "10,5", "40,5", "40,25", "10,25"][..],
        &["--corners", "10", "5", "40", "5", "40", "25", "10", "25", "chart.png"],
        &["chart.png", "--corners=10,5;40,5;40,25;10,25"],
        &["chart.png", "--corners", "[(10, 5), (40.0, 5), (40, 25), (10, 25)]"],
        &["--corners", "[", "10,", "5", "40,5", "40,25", "10,25", "]", "chart.png"],
    ] {
        assert_eq!(sheet(&folder, arguments), want, "{arguments:?}");
    }
}

#[test]
fn the_first_corner_becomes_the_top_left_and_beyond_the_photo_is_white() {
    let folder = empty_folder("turned");
    let want = imageops::rotate270(&save_chart(&folder));
    assert_eq!(sheet(&folder, &["chart.png", "--corners", "60,0 60,40 0,40 0,0"]), want);

    let page = sheet(&folder, &["chart.png", "--corners", "-5,0", "9,0", "9,9", "-5,9"]);
    assert_eq!((page[(4, 0)].0, page[(5, 0)].0), ([255; 3], [0, 0, 77]));
}

#[test]
fn a_tilted_page_keeps_its_longer_sides_and_is_centred_where_its_diagonals_cross() {
    let folder = empty_folder("tilted");
    save_chart(&folder);
    // The sides are 15, 25, 45 and 25 long. The diagonals cross at the centre of pixel (30, 10).
    let page = sheet(&folder, &["chart.png", "--corners", "23,5.5 38,5.5 53,25.5 8,25.5"]);
    assert_eq!(page.dimensions(), (45, 25));
    assert_eq!(page[(22, 12)].0, [4 * 30, 6 * 10, 77]);
}

#[test]
fn its_own_page_comes_out_square_to_the_picture() {
    let sheet = sheet(&empty_folder("page"), &["--page"]);
    let (left, right) = (CORNER.0 + 664, sheet.width() - 24);
    // The page's red band is level only if whole rows lie within it.
    let is_red = |x, y| matches!(sheet[(x, y)].0, [170..=255, 0..90, 0..90]);
    let band = (0..sheet.height()).filter(|&y| (left + 3..right - 3).all(|x| is_red(x, y)));
    assert!(band.count() >= 10);
}

#[test]
fn bad_corners_are_explained_and_nothing_is_written() {
    let folder = empty_folder("corners");
    save_chart(&folder);
    let mended = "try --corners 1,1 9,1 9,9 1,9";
    for (corners, problem, advice) in [
        ("1,1 9,1 9,9", "expected 8 numbers", "got 6"),
        ("1,1 9,1 9,9 1,9 5,5", "expected 8 numbers", "got 10"),
        ("1,1 9,1 9,9 1,nine", "expected 8 numbers", "\"nine\""),
        ("1,1 9,1 9,9 1,nan", "expected 8 numbers", "\"nan\""),
        ("1,1 9,1 1,9 9,9", "sides cross", mended),
        ("1,1 1,9 9,9 9,1", "anticlockwise", mended),
        ("1,1 9,1 9,1 1,9", "in line", "9,1"),
        ("1,1 5,1 9,1 1,9", "in line", "5,1"),
        ("1,1 9,1 3,3 1,9", "dent", "3,3"),
        ("1,1 1.2,1 1.2,9 1,9", "at least a pixel", "0x8"),
        ("1,1 900,1 900,9 1,9", "60x40", "900,1"),
    ] {
        let output = demo(&folder, &["chart.png", "--corners", corners]);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(error.contains(problem) && error.contains(advice), "{corners}: {error}");
    }
    for arguments in [&["--corners", "1,1 9,1 9,9 1,9"], &["--page", "chart.png"]] {
        let error = String::from_utf8(demo(&folder, arguments).stderr).unwrap();
        assert!(error.contains(&format!("{}: expected", arguments[0])), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn each_label_is_kept_once_and_cropped_upright() {
    let folder = empty_folder("detect");
    let report = String::from_utf8(demo(&folder, &["--detect"]).stdout).unwrap();
    assert!(report.contains(" to 8: "), "{report}");

    // A label has a red band at its start, then paper.
    let sheet = image::open(folder.join("askew-demo.png")).unwrap().into_rgb8();
    for row in 0..8 {
        let pixel = |x: u32| sheet[(CORNER.0 + 2 * 664 + x, CORNER.1 + 60 * row + 26)].0;
        assert!(pixel(12)[0] > 180 && pixel(12)[1] < 90, "{row}: {:?}", pixel(12));
        assert!(pixel(28).iter().all(|&value| value > 220), "{row}: {:?}", pixel(28));
    }
}
