"""Deformable convolution, with the signatures and the stored state of torchvision's."""

import math

import torch
from torch import Tensor

from askew._arguments import Ints, integer, per_axis, per_side
from askew._error import unexpected
from askew.torch._operator import Operator

_ONNX_OPSET = 19  # The first that has DeformConv.


def _shape(input: Tensor, offset: Tensor, weight: Tensor, **_: object) -> tuple[int, ...]:
    return (input.shape[0], weight.shape[0], *offset.shape[2:])


_operator = Operator(
    "deform_conv2d",
    dict.fromkeys(("input", "offset", "weight"), "Tensor")
    | dict.fromkeys(("bias", "mask"), "Tensor?")
    | dict.fromkeys(("stride", "padding", "dilation"), "int[]"),
    ("input", "offset", "weight", "bias", "mask"),
    _shape,
)


def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = (1, 1),
    padding: Ints = (0, 0),
    dilation: Ints = (1, 1),
    mask: Tensor | None = None,
) -> Tensor:
    """`askew.deform_conv2d`, in place of `torchvision.ops.deform_conv2d`.

    `torch.onnx.export` writes it as the standard `DeformConv` node.
    """
    strides, dilations = per_axis(stride, "stride"), per_axis(dilation, "dilation")
    pads = per_side(padding, "padding")
    if not torch.onnx.is_in_onnx_export():
        return _operator(input, offset, weight, bias, mask, strides, pads, dilations)

    kernel = [int(side) for side in weight.shape[2:]]
    attributes = {
        "kernel_shape": kernel,
        "strides": list(strides),
        "pads": list(pads),
        "dilations": list(dilations),
        "group": int(input.shape[1] // weight.shape[1]),
        "offset_group": int(offset.shape[1] // (2 * math.prod(kernel))),
    }
    return torch.onnx.ops.symbolic(
        "DeformConv",
        (input, weight, offset, bias, mask),
        attributes,
        dtype=input.dtype,
        shape=_shape(input, offset, weight),
        version=_ONNX_OPSET,
    )


class DeformConv2d(torch.nn.Module):  # type: ignore[misc]
    """In place of `torchvision.ops.DeformConv2d`: it starts alike, and loads its `state_dict`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if integer(groups, "groups") < 1:
            raise unexpected("groups", "at least 1", groups)
        for name, count in (("in_channels", in_channels), ("out_channels", out_channels)):
            if integer(count, name) < 1 or count % groups:
                raise unexpected(name, f"a positive multiple of groups, {groups}", count)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_axis(kernel_size, "kernel_size")
        if min(self.kernel_size) < 1:
            raise unexpected("kernel_size", "at least 1", kernel_size)
        self.stride, self.dilation = per_axis(stride, "stride"), per_axis(dilation, "dilation")
        pads = per_side(padding, "padding")
        self.padding = pads[:2] if pads[:2] == pads[2:] else pads

        shape = (out_channels, in_channels // groups, *self.kernel_size)
        self.weight = torch.nn.Parameter(torch.empty(shape))
        added = torch.nn.Parameter(torch.empty(out_channels)) if bias else None
        self.register_parameter("bias", added)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws each weight and bias evenly from within 1 / sqrt(the inputs of one output)."""
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                torch.nn.init.uniform_(parameter, -bound, bound)

    def forward(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        """Convolves. The tensors are those of `deform_conv2d`."""
        window = self.stride, self.padding, self.dilation
        return deform_conv2d(input, offset, self.weight, self.bias, *window, mask)

    def extra_repr(self) -> str:
        """The constructor's arguments."""
        names = "kernel_size", "stride", "padding", "dilation", "groups"
        options = ", ".join(f"{name}={getattr(self, name)}" for name in names)
        return f"{self.in_channels}, {self.out_channels}, {options}, bias={self.bias is not None}"
