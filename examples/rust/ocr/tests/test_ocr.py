"""The program itself, with real models and a real runtime. `./dev test --only ocr` runs this.

The models are those that the package rapidocr carries.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import onnx
import onnxruntime
import pytest
import rapidocr
import skimage.data
import yaml
from PIL import ExifTags, Image, ImageDraw, ImageFont

MODELS = Path(rapidocr.__file__).parent / "models"
RUNTIME = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")

# Each line's text, its centre, and how many degrees it is turned anticlockwise.
LINES = {
    "Invoice 20417 is overdue": (430, 90, 8),
    "Fragile, this side up": (330, 270, -14),
    "Platform 9 opens at 06:45": (390, 500, 27),
    "Read me upside down": (560, 660, 176),
    "Underground": (850, 380, -65),
}
LEVEL = [text for text, (_, _, degrees) in LINES.items() if abs(degrees) < 90]


def ocr(*arguments, models=MODELS):
    command = [os.environ["ASKEW_OCR"], "--runtime", RUNTIME, "--models", models, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def table_of(folder, name):
    """The text of each line, and its quad."""
    rows = (folder / f"{name}.ocr.tsv").read_text("utf-8").splitlines()[1:]
    cells = [row.split("\t") for row in rows]
    return {row[10]: np.array(row[1:9], float).reshape(4, 2) for row in cells}


def render(texts):
    """Dark blue on nothing."""
    photo = Image.new("RGBA", (992, 736))
    for text in texts:
        x, y, degrees = LINES[text]
        ink = Image.new("L", photo.size)
        ImageDraw.Draw(ink).text((x, y), text, 255, ImageFont.truetype(FONT, 36), anchor="mm")
        turned = ink.rotate(degrees, Image.Resampling.BICUBIC, center=(x, y))
        photo.alpha_composite(
            Image.merge("RGBA", (*Image.new("RGB", ink.size, "navy").split(), turned))
        )
    return photo


def on_paper(texts):
    ink = render(texts)
    return Image.alpha_composite(Image.new("RGBA", ink.size, "ivory"), ink).convert("RGB")


def assert_found(table, texts):
    assert sorted(table) == sorted(texts)
    for text, quad in table.items():
        x, y, degrees = LINES[text]
        across, down = quad[1] - quad[0]
        assert np.hypot(*(quad.mean(0) - [x, y])) < 8
        assert abs((np.degrees(np.arctan2(-down, across)) - degrees + 90) % 180 - 90) < 2


def test_it_reads_tilted_lines(tmp_path):
    photo = on_paper(LINES)
    photo.save(tmp_path / "lines.png")
    done = ocr(tmp_path / "lines.png", "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    table = table_of(tmp_path, "lines.png")
    assert_found(table, LINES)
    assert done.stdout.splitlines() == list(table)

    drawn = (np.array(Image.open(tmp_path / "lines.png.ocr.png")) != np.array(photo)).any(-1)
    assert drawn.mean() < 0.03
    for quad in table.values():
        x, y = quad[2:].mean(0).astype(int)
        assert drawn[y - 1 : y + 2, x - 1 : x + 2].any()


def test_it_agrees_with_rapidocr_on_a_real_photo(tmp_path):
    path = Path(skimage.data.__file__).parent / "page.png"
    assert ocr(path, "--output", tmp_path).returncode == 0
    # RapidOCR's classifier would turn one of these lines upside down.
    ours, theirs = table_of(tmp_path, "page.png"), rapidocr.RapidOCR()(path, use_cls=False)
    *prose, code = ours
    assert len(prose) == 6
    assert prose == list(theirs.txts[:-1])
    # The page has `markers = np.zeros_like(coins)`. We lose a space, and it the underscore.
    assert re.sub("[ _]", "", code) == re.sub("[ _]", "", theirs.txts[-1])
    # RapidOCR rounds to the photo's pixels, and stops one short of its edges.
    assert abs(np.array(list(ours.values())) - theirs.boxes).max() < 1.5


def test_a_folder_goes_on_after_files_that_it_cannot_read(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # To be turned a quarter clockwise.
    on_paper(LEVEL[:1]).rotate(90, expand=True).save(tmp_path / "b turned.ocr.jpg", exif=exif)
    render(LEVEL[1:2]).save(tmp_path / "d clear ü.png")
    Image.new("L", (4000, 1)).save(tmp_path / "e thin.png")
    (tmp_path / "a notes.jpg").write_text("no photo")
    (tmp_path / "c cut.png").write_bytes((tmp_path / "d clear ü.png").read_bytes()[:900])
    (tmp_path / ".hidden").touch()
    (tmp_path / "earlier.png.ocr.tsv").touch()

    done = ocr(tmp_path, "--output", tmp_path / "out")
    progress = [line.replace(f"{tmp_path}/", "") for line in done.stderr.splitlines()]
    starts = [
        "[1/5] a notes.jpg: skipped: expected a PNG or JPEG",
        "[2/5] b turned.ocr.jpg: 1 line in",
        "[3/5] c cut.png: skipped: ",
        "[4/5] d clear ü.png: 1 line in",
        "[5/5] e thin.png: 0 lines in",
        "The pictures and tables are in out",
        "askew-ocr: 2 of 5 could not be read",
    ]
    assert [line[: len(start)] for line, start in zip(progress, starts, strict=True)] == starts
    assert done.returncode == 1
    assert [line for line in done.stdout.splitlines() if not line.startswith("==>")] == LEVEL[:2]
    assert_found(table_of(tmp_path / "out", "b turned.ocr.jpg"), LEVEL[:1])
    assert_found(table_of(tmp_path / "out", "d clear ü.png"), LEVEL[1:2])


def test_models_in_the_official_form_take_their_settings_from_it(tmp_path):
    def publish(role, settings):
        folder = tmp_path / f"PP-OCRv6_small_{role}_onnx"
        folder.mkdir(exist_ok=True)
        (folder / "inference.yml").write_text(yaml.dump(settings, allow_unicode=True), "utf-8")
        return folder / "inference.onnx"

    recogniser = onnx.load(MODELS / "PP-OCRv6_rec_small.onnx")
    characters = {entry.key: entry.value for entry in recogniser.metadata_props}["character"]
    del recogniser.metadata_props[:]
    decode = {"name": "CTCLabelDecode", "character_dict": characters.splitlines()}
    onnx.save(recogniser, publish("rec", {"PostProcess": decode}))

    normalise = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225], "scale": "1./255."}
    steps = [{"DetResizeForTest": None}, {"NormalizeImage": normalise}]
    post = {"thresh": 0.2, "box_thresh": 0.45, "unclip_ratio": 1.4, "max_candidates": 3000}
    settings = {"PreProcess": {"transform_ops": steps}, "PostProcess": post}
    shutil.copy(MODELS / "PP-OCRv6_det_small.onnx", publish("det", settings))

    on_paper(LEVEL).save(tmp_path / "lines.png")
    arguments = tmp_path / "lines.png", "--output", tmp_path
    done = ocr(*arguments, models=tmp_path)
    assert done.returncode == 0, done.stderr
    assert_found(table_of(tmp_path, "lines.png"), LEVEL)

    post["max_candidates"] = 2
    publish("det", settings)
    assert len(ocr(*arguments, models=tmp_path).stdout.splitlines()) == 2
    normalise["std"][1] = "wide"
    publish("det", settings)
    assert "inference.yml: std: expected a number" in ocr(*arguments, models=tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "files", "words"),
    [
        ([], [], "expected --models, and a photo or a folder"),
        (["--colour"], [], "unexpected argument --colour"),
        (["no such photo"], [], "no such photo: No such file"),
        ([__file__, "--runtime", "no such library"], [], "Name its library with --runtime"),
        ([__file__], [], "expected *_det*.onnx or *_det*/inference.onnx"),
        ([__file__], ["a_det.onnx", "b_det.onnx"], 'expected one "det" model'),
        ([__file__], ["empty_det.onnx"], "empty_det.onnx: "),
    ],
)
def test_a_mistake_is_explained(tmp_path, arguments, files, words):
    for name in files:
        (tmp_path / name).touch()
    done = ocr(*arguments, models=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("askew-ocr: ")
    assert words in done.stderr
