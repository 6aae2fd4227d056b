"""The library as a file, and the code of its page in the manual."""

import re
import subprocess

import onnx
import pytest

import askew
from sessions import INFO, onnxruntime, open_session
from small_model import small_model
from support import ROOT, normal, refused


def test_it_exports_its_entry_point_alone():
    command = ["nm", "--dynamic", "--defined-only", askew.onnxruntime_library_path()]
    assert subprocess.check_output(command, text=True).split()[2::3] == ["RegisterCustomOps"]


def test_a_build_without_it_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("ASKEW_LIBRARY", str(tmp_path / "libaskew.so"))
    with refused("ASKEW_ONNXRUNTIME=ON", askew.Status.UNSUPPORTED):
        askew.onnxruntime_library_path()


def test_one_set_of_options_serves_several_sessions_that_outlive_it():
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(askew.onnxruntime_library_path())
    model = small_model().SerializeToString()
    sessions = [onnxruntime.InferenceSession(model, options) for _ in range(2)]
    del options
    image = normal(1, 1, 2, 2)
    image.flat = 1, 2, 3, 4
    while sessions:
        assert sessions.pop().run(None, {"image": image})[1].ravel().tolist() == [4.5, 3, 10.5, 6]


# PyTorch's exporter warns about its own insides.
@pytest.mark.filterwarnings("ignore")
def test_the_manuals_recipe_keeps_the_standard_node(monkeypatch, tmp_path, capfd):
    page = (ROOT / "docs/onnxruntime.md").read_text("utf-8")
    run, export = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(export, names)
    exec(run, names)

    model = onnx.load("model.onnx")
    assert [node.domain for node in model.graph.node if node.op_type == "DeformConv"] == [""]
    open_session(model, log_severity_level=INFO)
    assert "with its weights packed once" in capfd.readouterr().err
    torch = names["torch"]
    for shape in [(1, 16, 32, 32), (3, 16, 9, 21)]:
        image = normal(*shape)
        (output,) = names["session"].run(None, {"image": image})
        torch.testing.assert_close(torch.tensor(output), names["model"](torch.tensor(image)))
