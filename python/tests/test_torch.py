"""askew.torch, beside torchvision and under PyTorch's own checks, on the CPU and on a GPU."""

import copy
import functools
import io
from types import SimpleNamespace

import numpy as np
import pytest

import askew
from support import assert_close, no_gpu, refused, run_python

peers = pytest.mark.peers
# PyTorch's compiler and exporter warn about their own insides.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(
    params=[pytest.param("cpu", marks=peers), pytest.param("cuda", marks=pytest.mark.torch_cuda)]
)
def on(request):
    """PyTorch and askew.torch, with one device as the default."""
    try:
        import torch
    except ImportError:
        if request.param == "cpu":
            raise
        no_gpu("PyTorch is not installed")
    import askew.torch

    if request.param == "cuda" and not torch.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    torch.manual_seed(0)

    def normal(*shape, scale=1.0, dtype=torch.float64):
        return (scale * torch.randn(shape, dtype=dtype, device=request.param)).requires_grad_()

    def tensor(values, dtype=torch.float64):
        return torch.tensor(values, dtype=dtype, device=request.param)

    return SimpleNamespace(
        torch=torch, ops=askew.torch, device=request.param, normal=normal, tensor=tensor
    )


def deformable(on, dtype=None):
    """Arguments for two groups, two offset groups and an uneven window."""
    shapes = {
        "input": (2, 4, 6, 5),
        "offset": (2, 24, 3, 7),
        "weight": (6, 2, 3, 2),
        "bias": (6,),
        "mask": (2, 12, 3, 7),
    }
    tensors = {n: on.normal(*shape, dtype=dtype or on.torch.float64) for n, shape in shapes.items()}
    return tensors, {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2)}


def call_of(on, name):
    """The keywords of a small call: the tensors that have gradients, and the rest."""
    boxes = {"rois": on.tensor([[0, 0.3, 0.6, 4.1, 3.7], [1, 1.2, -0.4, 5.3, 4.4]])}
    boxes |= {"output_size": (2, 2), "spatial_scale": 0.9}
    maps = {"input": on.normal(2, 4, 5, 6)}
    moved = maps | {"offset": on.normal(2, 2, 2, 2)}
    near_identity = on.tensor(np.eye(3)) + on.normal(3, 3, 3, scale=0.03)
    warp = {"size": (3, 4), "direction": "input_to_output", "border_value": 0.5}
    warp["matrix_index"] = on.tensor([1, 0, 1], on.torch.int64)
    return {
        "deform_conv2d": deformable(on),
        "roi_align": (maps, boxes | {"sampling_ratio": 2, "aligned": True}),
        "roi_align_rotated": (
            maps,
            boxes | {"rois": on.tensor([[1, 3, 2.5, 3.2, 2.1, 0.4]]), "clockwise": False},
        ),
        "ps_roi_align": (maps, boxes),
        "ps_roi_pool": (maps, boxes),
        "deform_roi_pool": (moved, boxes | {"gamma": 0.2}),
        "deform_psroi_pool": (moved, boxes | {"output_channels": 1, "group_size": 2}),
        "warp_perspective": (maps | {"matrices": near_identity.detach().requires_grad_()}, warp),
        "grid_sample": (
            maps | {"grid": on.normal(2, 3, 2, 2, scale=0.6)},
            {"mode": "bicubic", "padding_mode": "reflection"},
        ),
        "rrect_to_quads": ({"rrects": on.normal(1, 2, 3, 5)}, {"cell_size": 4}),
    }[name]


NAMES = [
    "deform_conv2d",
    "deform_psroi_pool",
    "deform_roi_pool",
    "grid_sample",
    "ps_roi_align",
    "ps_roi_pool",
    "roi_align",
    "roi_align_rotated",
    "rrect_to_quads",
    "warp_perspective",
]


def to_numpy(value):
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def test_askew_itself_does_not_import_pytorch():
    assert run_python("import sys, askew; print('torch' in sys.modules)") == "False"


@pytest.mark.parametrize("name", NAMES)
def test_a_function_is_its_namesake_with_the_right_gradients(on, name):
    tensors, rest = call_of(on, name)
    function = getattr(on.ops, name)
    want = getattr(askew, name)(**{n: to_numpy(value) for n, value in (tensors | rest).items()})
    want = want[0] if isinstance(want, tuple) else want
    assert_close(to_numpy(function(**tensors, **rest)), want, 1e-12)

    def of_tensors(*values):
        return function(**dict(zip(tensors, values, strict=True)), **rest)

    # A GPU adds in any order.
    options = {"fast_mode": True, "nondet_tol": 1e-12 if on.device == "cuda" else 0}
    assert on.torch.autograd.gradcheck(of_tensors, tuple(tensors.values()), **options)


@pytest.mark.parametrize("name", NAMES)
def test_a_function_compiles_whole_with_symbolic_sizes(on, name):
    tensors, rest = call_of(on, name)
    function = functools.partial(getattr(on.ops, name), **rest)
    on.torch.compiler.reset()
    compiled = on.torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    got, want = compiled(**tensors), function(**tensors)
    on.torch.testing.assert_close(got, want)
    on.torch.testing.assert_close(
        *(on.torch.autograd.grad(y.square().sum(), list(tensors.values())) for y in (got, want))
    )
    meta = {n: v.to("meta") if hasattr(v, "to") else v for n, v in (tensors | rest).items()}
    assert getattr(on.ops, name)(**meta).shape == want.shape


@pytest.mark.parametrize("absent", [(), ("bias",), ("mask",)])
@pytest.mark.parametrize("frozen", [(), ("input",), ("weight", "offset")])
def test_deform_conv2d_stands_in_for_torchvisions(on, absent, frozen):
    from torchvision.ops import deform_conv2d

    tensors, window = deformable(on)
    tensors["input"] = tensors["input"].contiguous(memory_format=on.torch.channels_last)
    tensors = {n: t.detach() if n in frozen else t for n, t in tensors.items() if n not in absent}
    trained = [tensor for tensor in tensors.values() if tensor.requires_grad]
    got, want = on.ops.deform_conv2d(**tensors, **window), deform_conv2d(**tensors, **window)
    on.torch.testing.assert_close(got, want, check_stride=True)
    # The gradient of a sum is one number, broadcast.
    on.torch.testing.assert_close(*(on.torch.autograd.grad(y.sum(), trained) for y in (got, want)))


@pytest.mark.parametrize("bias", [True, False])
def test_the_module_starts_loads_and_saves_as_torchvisions(on, bias):
    from torchvision.ops import DeformConv2d

    tensors, window = deformable(on, on.torch.float32)
    modules = []
    for kind in (on.ops.DeformConv2d, DeformConv2d):
        on.torch.manual_seed(1)
        modules.append(kind(4, 6, (3, 2), groups=2, bias=bias, **window).to(on.device))
    ours, theirs = modules
    on.torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    for name in ("in_channels", "kernel_size", "stride", "padding", "dilation", "groups"):
        assert getattr(ours, name) == getattr(theirs, name)

    theirs.reset_parameters()
    ours.load_state_dict(theirs.state_dict())
    stored = io.BytesIO()
    on.torch.save(copy.deepcopy(ours), stored)
    loaded = on.torch.load(io.BytesIO(stored.getvalue()), weights_only=False)
    arguments = tensors["input"], tensors["offset"], tensors["mask"]
    on.torch.testing.assert_close(loaded(*arguments), theirs(*arguments), atol=1e-4, rtol=0)


def test_autocast_computes_in_float32_and_gives_the_inputs_type(on):
    tensors, window = deformable(on, on.torch.float32)
    narrow = tensors | {n: tensors[n].bfloat16() for n in ("input", "offset")}
    with on.torch.autocast(on.device, on.torch.bfloat16):
        got = on.ops.deform_conv2d(**narrow, **window)
    want = on.ops.deform_conv2d(**{n: t.float() for n, t in narrow.items()}, **window)
    assert on.torch.equal(got, want.bfloat16())
    got.sum().backward()
    assert tensors["weight"].grad.dtype == on.torch.float32


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 3e-3), ("bfloat16", 2e-2)])
def test_16_bit_tensors_train(on, dtype, tolerance):
    narrow, window = deformable(on, getattr(on.torch, dtype))
    wide = {name: tensor.detach().double().requires_grad_() for name, tensor in narrow.items()}
    for tensors in (narrow, wide):
        on.ops.deform_conv2d(**tensors, **window).sum().backward()
    for name in narrow:
        assert_close(to_numpy(narrow[name].grad.double()), to_numpy(wide[name].grad), tolerance)


def test_empty_batches_and_lists_of_boxes(on):
    tensors, window = deformable(on)
    empty = {name: tensors[name][:0] for name in ("input", "offset", "mask")}
    output = on.ops.deform_conv2d(**tensors | empty, **window)
    pooled = on.ops.roi_align(tensors["input"], on.tensor(np.empty((0, 5))), 2)
    assert (output.shape, pooled.shape) == ((0, 6, 3, 7), (0, 4, 2, 2))
    (output.sum() + pooled.sum()).backward()
    assert not tensors["weight"].grad.any()
    assert not tensors["input"].grad.any()


def test_mistakes_are_named(on):
    tensors, window = deformable(on)
    with refused("^offset: expected"):
        on.ops.deform_conv2d(**tensors | {"offset": tensors["offset"][:, 1:]}, **window)
    with refused("^weight: expected a torch.Tensor, got None"):
        on.ops.deform_conv2d(**tensors | {"weight": None}, **window)
    with refused("^aligned: expected True or False"):
        on.ops.roi_align(tensors["input"], tensors["input"], 2, aligned="no")
    with refused("^in_channels: expected a positive multiple of groups, 2, got int 3"):
        on.ops.DeformConv2d(3, 4, 3, groups=2)
    images, rest = call_of(on, "warp_perspective")
    with refused("^border: expected"):
        on.ops.warp_perspective(**images, **rest, border="transparent")

    loss = on.ops.deform_conv2d(**tensors, **window).sum()
    (slope,) = on.torch.autograd.grad(loss, tensors["input"], create_graph=True)
    with refused("no second derivative", askew.Status.UNSUPPORTED):
        slope.sum().backward()


@pytest.mark.parametrize("name", NAMES)
def test_forward_mode_is_refused_and_not_taken_for_zero(on, name):
    tensors, rest = call_of(on, name)
    tensors = {keyword: tensor.detach() for keyword, tensor in tensors.items()}
    last = list(tensors)[-1]

    def of_last(value):
        return getattr(on.ops, name)(**tensors | {last: value}, **rest)

    with refused(f"^{last}: there is no forward-mode", askew.Status.UNSUPPORTED):
        on.torch.func.jvp(of_last, (tensors[last],), (tensors[last],))


def test_weights_that_were_never_loaded_are_refused(on):
    tensors, window = deformable(on)
    with refused(f"^weight: expected device {on.device}.*, got meta"):
        on.ops.deform_conv2d(**tensors | {"weight": tensors["weight"].to("meta")}, **window)


@peers
def test_a_model_exports_the_standard_node():
    import onnxruntime
    import torch

    import askew.torch

    module = askew.torch.DeformConv2d(4, 6, (3, 2), (2, 1), (1, 2, 0, 2), groups=2).eval()
    arguments = torch.randn(2, 4, 6, 5), torch.randn(2, 24, 3, 8), torch.randn(2, 12, 3, 8)
    model = torch.onnx.export(module, arguments, opset_version=19, verbose=False).model_proto
    assert [(node.domain, node.op_type) for node in model.graph.node] == [("", "DeformConv")]
    session = onnxruntime.InferenceSession(model.SerializeToString())
    feed = dict(zip(("input", "offset", "mask"), map(to_numpy, arguments), strict=True))
    assert_close(session.run(None, feed)[0], to_numpy(module(*arguments)))
