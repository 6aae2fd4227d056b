"""Region pooling and its gradient, beside torchvision where it has the operator."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import torch

import askew
from bench.families.roi import P2, TRAINED, Head
from bench.gpu.harness import PRECISIONS, Benchmark, Contender, Precision, Tensors
from bench.gpu.rig import Rig, Run
from bench.harness import Role

IN_TORCHVISION = ("roi_align", "ps_roi_align", "ps_roi_pool")
HEADS = [*TRAINED, Head("roi_align", P2, boxes=1024, batch=2)]


def _shrink(head: Head) -> Head:
    return replace(head, shape=(head.shape[0], 9, 11), boxes=2)


def _draw(head: Head, device: str) -> Tensors:
    return {name: torch.from_numpy(a).to(device) for name, a in head.make_inputs().arrays.items()}


def _call(head: Head, **arguments: Any) -> Any:
    """The output, or the input's gradient."""
    function = getattr(askew, head.operator + ("_backward" if head.backward else ""))
    result = function(**arguments, **head.options)
    return result[0] if isinstance(result, tuple) else result


def _reference(head: Head, data: Tensors) -> torch.Tensor:
    """Most of the operators have no peer on a GPU, so this is askew's own CPU code, in float64."""
    result = _call(head, **{name: tensor.cpu().numpy() for name, tensor in data.items()})
    return torch.from_numpy(result).to(data["input"].device)


def _askew(head: Head, data: Tensors, precision: Precision, rig: Rig) -> Run:
    shape = data["input"].shape if head.backward else head.output_shape
    # It fails the comparison unless all of it is written.
    out = rig.lend(data["input"].new_full(shape, math.nan))
    return partial(_call, head, **{name: rig.lend(t) for name, t in data.items()}, out=out)


def _torchvision(head: Head, data: Tensors, precision: Precision, rig: Rig) -> Run:
    from torchvision import ops

    pool = partial(getattr(ops, head.operator), boxes=data["rois"], **head.options)
    if not head.backward:
        return partial(pool, data["input"])
    input = data["input"].detach().requires_grad_()
    output = pool(input)
    return lambda: torch.autograd.grad(output, input, data["grad_output"], retain_graph=True)[0]


def _benchmark(name: str, title: str, *, has_peer: bool) -> Benchmark[Head]:
    heads = [head for head in HEADS if (head.operator in IN_TORCHVISION) == has_peer]
    peer = Contender("torchvision", Role.PEER, "torchvision", _torchvision)
    return Benchmark(
        name=name,
        title=title,
        cases=[*heads, *(replace(head, backward=True) for head in heads)],
        shrink=_shrink,
        draw=_draw,
        reference=_reference,
        contenders=[Contender("askew", Role.OURS, "askew", _askew), *[peer] * has_peer],
        targets={"float32": 1} if has_peer else {},
        # In float16 torchvision rounds the coordinates too, and so pools other pixels.
        precisions=PRECISIONS[1:2] if has_peer else PRECISIONS[:2],
    )


BENCHMARKS = [
    _benchmark("roi", "Region pooling, NCHW", has_peer=True),
    _benchmark("roi_moved", "Rotated and deformable region pooling, NCHW", has_peer=False),
]
