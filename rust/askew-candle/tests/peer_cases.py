"""Has a peer write the cases that tests/candle/peers.rs checks: `peer_cases.py PEER FOLDER`.

A case is one checkpoint. It holds the inputs, a module's weights under `layer.`, the `output`, a
`grad_output`, and under `grad.` the gradient of each tensor that has one.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

FOLDER = Path(sys.argv[2])
# No two axes agree, so that none can stand in for another.
WINDOW = {"kernel_size": (3, 2), "stride": (2, 1), "padding": (1, 2), "dilation": (1, 2)}
IMAGES, WINDOWS = (2, 8, 9, 11), (5, 13)


def variable(*shape: int, scale: float = 1.0) -> Tensor:
    """Noise that gets a gradient."""
    return (torch.randn(shape) * scale).requires_grad_()


def write(name: str, run: Callable[..., Tensor], **inputs: Tensor) -> None:
    """Runs a function or a module forwards and backwards."""
    tensors = dict(inputs)
    if isinstance(run, nn.Module):
        # New modules predict offsets of 0, which would hide their order.
        for key, weight in run.named_parameters("layer"):
            tensors[key] = nn.init.normal_(weight, std=0.2)
    output = run(*inputs.values())
    if output.requires_grad:
        grad_output = torch.randn_like(output)
        output.backward(grad_output)
        tensors |= {f"grad.{key}": t.grad for key, t in tensors.items() if t.grad is not None}
        tensors["grad_output"] = grad_output
    tensors["output"] = output
    plain = {key: tensor.detach().contiguous().clone() for key, tensor in tensors.items()}
    torch.save(plain, FOLDER / f"{name}.pth")


def torchvision_cases() -> None:
    """The cases of torchvision, and of PyTorch itself."""
    from torchvision import ops

    class BiRefNetLayer(nn.Module):
        """The layer that BiRefNet defines in models/modules/deform_conv.py."""

        def __init__(self, side: int) -> None:
            super().__init__()
            widths = {"offset_conv": 2 * side**2, "modulator_conv": side**2, "regular_conv": 6}
            for name, width in widths.items():
                bias = name != "regular_conv"
                self.add_module(name, nn.Conv2d(8, width, side, padding=side // 2, bias=bias))

        def forward(self, image: Tensor) -> Tensor:
            """Its mask runs from 0 to 2."""
            offset, mask = self.offset_conv(image), 2 * self.modulator_conv(image).sigmoid()
            own = self.regular_conv
            return ops.deform_conv2d(image, offset, own.weight, padding=own.padding, mask=mask)

    def warp(images: Tensor, matrices: Tensor) -> Tensor:
        rows, columns = torch.meshgrid(torch.arange(6.0), torch.arange(7.0), indexing="ij")
        pixels = torch.stack([columns, rows, torch.ones(6, 7)], -1)
        points = torch.einsum("nij,hwj->nhwi", matrices, pixels)
        grid = points[..., :2] / points[..., 2:] / torch.tensor([5.0, 4.0]) - 1
        return functional.grid_sample(images, grid, align_corners=True)

    write(
        "torchvision",
        ops.DeformConv2d(8, 6, groups=2, **WINDOW),
        input=variable(*IMAGES),
        offset=variable(2, 48, *WINDOWS, scale=2),
        mask=variable(2, 24, *WINDOWS),
    )
    for side in (1, 3, 7):
        write(f"birefnet{side}", BiRefNetLayer(side), input=variable(*IMAGES))
    write("conv2d", nn.Conv2d(8, 6, groups=2, **WINDOW), input=variable(*IMAGES))

    rois = torch.tensor([[1, 1.3, 2.6, 15.2, 13.1], [0, -2.1, 0.4, 9.7, 19.3]])
    for name, pool in {
        "roi_align": ops.RoIAlign((2, 3), 0.5, 2, aligned=True),
        "ps_roi_align": ops.PSRoIAlign((2, 2), 0.5, 2),
    }.items():
        write(name, pool, input=variable(*IMAGES), rois=rois)
    # Its backward is not the adjoint of its forward in the last row and column.
    inner = rois.clamp(max=14)
    write("ps_roi_pool", ops.PSRoIPool((2, 2), 0.5), input=variable(*IMAGES), rois=inner)

    write(
        "grid_sample",
        lambda x, grid: functional.grid_sample(x, grid, "bicubic", "reflection", False),
        input=variable(*IMAGES),
        grid=variable(2, 4, 5, 2),
    )
    matrices = torch.eye(3) + torch.randn(2, 3, 3) * torch.tensor([[0.3], [0.3], [0.02]])
    write("warp_perspective", warp, input=variable(*IMAGES), matrices=matrices.requires_grad_())
    write(
        "resize",
        lambda x: functional.interpolate(x, (4, 5), mode="bilinear", antialias=True),
        input=torch.randn(IMAGES),
    )


def mmcv_cases() -> None:
    """The cases of mmcv."""
    from mmcv import ops

    settings = {"groups": 2, "deform_groups": 4, **WINDOW}
    write("mmcv_pack", ops.DeformConv2dPack(8, 6, **settings), input=variable(*IMAGES))
    modulated = ops.ModulatedDeformConv2dPack(8, 6, **settings)
    write("mmcv_modulated_pack", modulated, input=variable(*IMAGES))
    write(
        "mmcv_plain",
        ops.DeformConv2d(8, 6, **settings),
        input=variable(*IMAGES),
        offset=variable(2, 48, *WINDOWS, scale=2),
    )
    write(
        "roi_align_rotated",
        ops.RoIAlignRotated((2, 3), 0.5, 2),
        input=variable(*IMAGES),
        rois=torch.tensor([[1, 9.2, 8.1, 11.0, 6.5, 0.6], [0, 4.3, 12.7, 7.0, 13.0, -2.2]]),
    )
    boxes = torch.rand(40, 5) * torch.tensor([30, 30, 12, 12, 6]) + torch.tensor([0, 0, 3, 3, -3])
    write("box_iou_rotated", ops.box_iou_rotated, a=boxes[:15], b=boxes[15:])
    write(
        "nms_rotated",
        lambda boxes, scores: ops.nms_rotated(boxes, scores, 0.2)[1].float(),
        boxes=boxes,
        scores=torch.rand(40),
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    FOLDER.mkdir(parents=True, exist_ok=True)
    {"torchvision": torchvision_cases, "mmcv": mmcv_cases}[sys.argv[1]]()
