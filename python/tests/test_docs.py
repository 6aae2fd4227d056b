"""The manual's code and the examples run. Each checks its own results."""

import re

import pytest

from support import ROOT, run_python


def code_of(page):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


def test_the_manual():
    assert run_python(code_of("python.md")).startswith("offset: expected")


@pytest.mark.parametrize(("page", "shape"), [("conv.md", (2, 2)), ("deform-conv.md", (2, 1))])
def test_a_page_on_convolutions(page, shape):
    assert run_python(code_of(page) + "print(output.shape[2:])") == str(shape)


def test_the_page_on_region_pooling():
    assert run_python(code_of("roi.md") + "print(scores.shape)") == "(2, 21, 7, 7)"


def test_the_page_on_geometry():
    assert run_python(code_of("geometry.md") + "print(widths)") == "[128]"


def test_the_page_on_grids():
    assert run_python(code_of("grid-sample.md") + "print(grid.shape)") == "(1, 1, 2, 2)"


def test_the_page_on_shapes():
    assert run_python(code_of("shapes.md") + "print(faces.shape)") == "(1, 3, 112, 112)"


def test_the_page_on_resizing():
    assert run_python(code_of("resize.md") + "print(thumbnail.shape)") == "(90, 160, 3)"


def test_the_page_on_warps():
    assert run_python(code_of("warp.md") + "print(batch.shape)") == "(3, 3, 48, 480)"


def test_the_page_on_windows():
    assert run_python(code_of("window.md") + "print(columns.shape)") == "(1, 1, 2, 2, 2, 2)"


@pytest.mark.peers
@pytest.mark.parametrize(("page", "last"), [("migrating.md", "ours"), ("torch.md", "image")])
def test_a_page_on_other_libraries(page, last):
    assert run_python(code_of(page) + f"print({last}.ndim)") == "4"


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/python/*.py")), ids=lambda p: p.name)
def test_an_example(path):
    assert run_python(path.read_text("utf-8"))
