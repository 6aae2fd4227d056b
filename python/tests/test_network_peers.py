"""A real network on a real photo: ResNet-18, with every 3x3 convolution made deformable."""

import functools

import numpy as np
import pytest

import askew
from support import assert_close

pytestmark = pytest.mark.peers

CATS = range(281, 286)  # ImageNet's five classes of house cat.


@functools.cache
def pretrained():
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def logits(deform_conv2d, reach):
    """Each layer bends its taps by about `reach` pixels, as its own input directs."""
    import torch
    import torchvision
    from skimage import data

    network = torchvision.models.resnet18().eval()
    network.load_state_dict(pretrained())
    random = torch.Generator().manual_seed(0)

    def bend(conv, predictor, input):
        predicted = torch.nn.functional.conv2d(input, predictor, None, conv.stride, 1)
        predicted *= reach / predicted.std()
        offset, mask = predicted[:, :18], 2 * predicted[:, 18:].sigmoid()
        return deform_conv2d(input, offset, conv.weight.detach(), None, conv.stride, 1, 1, mask)

    convs = [m for m in network.modules() if getattr(m, "kernel_size", None) == (3, 3)]
    assert len(convs) == 16
    for conv in convs if deform_conv2d else ():
        predictor = torch.randn(27, conv.in_channels, 3, 3, generator=random)
        conv.forward = functools.partial(bend, conv, predictor)

    mean, std = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    cat, _ = askew.image_to_tensor(data.chelsea(), 224, antialias=True, mean=mean, std=std)
    with torch.no_grad():
        return network(torch.from_numpy(cat)[None])[0].numpy()


def ours(*arguments):
    import torch

    return torch.from_numpy(askew.deform_conv2d(*arguments))


def test_with_no_offsets_it_is_the_plain_network_and_sees_the_cat():
    got = logits(ours, reach=0)
    assert got.argmax() in CATS
    assert_close(got, logits(None, reach=0))


def test_with_offsets_it_agrees_with_torchvision():
    from torchvision.ops import deform_conv2d

    got = logits(ours, reach=0.3)
    assert abs(got - logits(None, reach=0)).max() > 0.5
    assert_close(got, logits(deform_conv2d, reach=0.3))
