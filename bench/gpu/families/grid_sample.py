"""Bilinear sampling at a grid's points and its gradients, in the cases of the CPU benchmark."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import torch
from torch.nn.functional import grid_sample

import askew
from bench.families import grid_sample as cpu
from bench.gpu.harness import Benchmark, Contender, Precision, Tensors, unwritten
from bench.gpu.rig import Rig, Run
from bench.harness import Role

ARGUMENTS = ("input", "grid")

# Points are placed in float32, to about 1e-4 of a pixel on a frame, which shows on noise.
FLOAT32 = Precision("float32", torch.float32, False, 2e-4, 2e-4)


@dataclass(frozen=True)
class Sampling(cpu.Sampling):
    """A case of the CPU benchmark."""

    @property
    def batch(self) -> int:
        """The number of images."""
        return self.input[0]


def _shrink(case: Sampling) -> Sampling:
    return replace(case, input=(2, case.input[1], 9, 16), grid=(6, 4))


def _draw(case: Sampling, device: str) -> Tensors:
    """No point is within a quarter of a pixel of a whole coordinate, where its gradient jumps."""
    data = {name: torch.from_numpy(a).to(device) for name, a in case.make_inputs().arrays.items()}
    size = data["grid"].new_tensor([case.input[3], case.input[2]])
    places = ((data["grid"] + 1) * size - 1) / 2
    places = (places + places.floor() + 0.5) / 2
    return data | {"grid": (2 * places + 1) / size - 1}


def _reference(case: Sampling, data: Tensors) -> torch.Tensor:
    """PyTorch's code for the CPU."""
    output = grid_sample(data["input"].cpu(), data["grid"].cpu(), align_corners=False)
    return output.to(data["input"].device)


def _reference_gradients(case: Sampling, data: Tensors) -> Sequence[torch.Tensor]:
    leaves = [data[name].requires_grad_() for name in ARGUMENTS]
    return tuple(torch.autograd.grad(_reference(case, data), leaves, data["grad_output"]))


def _askew(case: Sampling, data: Tensors, precision: Precision, rig: Rig) -> Run:
    out = rig.lend(unwritten(data["grad_output"]))
    return partial(askew.grid_sample, rig.lend(data["input"]), rig.lend(data["grid"]), out=out)


def _pytorch(case: Sampling, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(grid_sample, data["input"], data["grid"], align_corners=False)


def _askew_gradients(case: Sampling, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(
        askew.grid_sample_backward,
        **{name: rig.lend(tensor) for name, tensor in data.items()},
        out=tuple(rig.lend(unwritten(data[name])) for name in ARGUMENTS),
    )


def _pytorch_gradients(case: Sampling, data: Tensors, precision: Precision, rig: Rig) -> Run:
    """Its backward operator alone, without the autograd engine."""
    bilinear, zeros, align_corners, wanted = 0, 0, False, (True, True)
    tensors = data["grad_output"], data["input"], data["grid"]
    backward = torch.ops.aten.grid_sampler_2d_backward
    return partial(backward, *tensors, bilinear, zeros, align_corners, wanted)


FORWARD = Benchmark(
    name="grid_sample",
    title="Bilinear grid_sample",
    cases=[Sampling(**asdict(case)) for case in cpu.CASES],
    shrink=_shrink,
    draw=_draw,
    reference=_reference,
    contenders=[
        Contender("askew", Role.OURS, "askew", _askew),
        Contender("PyTorch", Role.PEER, "torch", _pytorch),
    ],
    targets={},
    precisions=[FLOAT32],
)

BACKWARD = replace(
    FORWARD,
    name="grid_sample_backward",
    title="Both gradients of bilinear grid_sample",
    reference=_reference_gradients,
    contenders=[
        Contender("askew", Role.OURS, "askew", _askew_gradients),
        Contender("PyTorch", Role.PEER, "torch", _pytorch_gradients),
    ],
)

BENCHMARKS = [FORWARD, BACKWARD]
