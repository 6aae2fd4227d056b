"""Trains a deformable block by plain gradient descent, to undo a turn and a zoom of a picture.

The block is an ordinary convolution that predicts offsets and a mask, then a deformable one. The
offsets and the mask are views of the predictor's one output, and so are their gradients.
"""

import numpy as np

import askew

Floats = np.typing.NDArray[np.float32]

SIDE, TAPS = 40, 9
ANGLE, ZOOM = np.radians(8), 1.06
STEPS = 100
# Offsets are in pixels and a picture changes little from one to the next, so their rate is higher.
PREDICTOR_RATE, FILTER_RATE = 1.0, 0.05


def paint() -> tuple[Floats, Floats]:
    """A picture of coloured ripples that fade towards its edges, and each pixel's y and x."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    ripples = np.stack([np.sin(7 * x + 2 * y), np.cos(7 * y - x), np.sin(5 * (x - y) + 1)])
    fade = (1 - x**4) * (1 - y**4)
    return (ripples * fade)[None].astype(np.float32), np.stack([y, x])[None].astype(np.float32)


def distort(picture: Floats) -> Floats:
    """Turns and zooms about the centre."""
    cos, sin, centre = ZOOM * np.cos(ANGLE), ZOOM * np.sin(ANGLE), (SIDE - 1) / 2
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    matrix[:2, 2] = centre - matrix[:2, :2].sum(axis=1) * centre
    distorted: Floats = askew.warp_perspective(
        picture, matrix[None], (SIDE, SIDE), direction="output_to_input", layout="NCHW"
    )
    return distorted


class Block:
    """It starts as the identity: no offsets, a mask of one half, and a middle tap of 2."""

    def __init__(self, features: int, colours: int) -> None:
        self.predictor = np.zeros((3 * TAPS, features, 3, 3), np.float32)
        self.predictor_bias = np.zeros(3 * TAPS, np.float32)
        self.filter = np.zeros((colours, colours, 3, 3), np.float32)
        self.filter[:, :, 1, 1] = 2 * np.eye(colours)

    def step(self, features: Floats, picture: Floats, target: Floats) -> float:
        """Takes one step down the mean squared error, and gives the error before it."""
        predicted = askew.conv2d(features, self.predictor, self.predictor_bias, padding="same")
        offset, mask = predicted[:, : 2 * TAPS], predicted[:, 2 * TAPS :]
        mask[...] = 1 / (1 + np.exp(-mask))
        error = askew.deform_conv2d(picture, offset, self.filter, padding=1, mask=mask) - target

        grad_predicted = np.empty_like(predicted)
        grad_offset, grad_mask = grad_predicted[:, : 2 * TAPS], grad_predicted[:, 2 * TAPS :]
        # With these two options the filter's gradient is applied as it is found.
        filter_before = self.filter.copy()
        askew.deform_conv2d_backward(
            2 / error.size * error,
            picture,
            offset,
            filter_before,
            padding=1,
            mask=mask,
            only=("offset", "weight", "mask"),
            out=(None, grad_offset, self.filter, None, grad_mask),
            scale=-FILTER_RATE,
            accumulate=True,
        )
        grad_mask *= mask * (1 - mask)
        gradients = askew.conv2d_backward(
            grad_predicted,
            features,
            self.predictor,
            self.predictor_bias,
            padding="same",
            only=("weight", "bias"),
        )
        self.predictor -= PREDICTOR_RATE * gradients.weight
        self.predictor_bias -= PREDICTOR_RATE * gradients.bias
        return float(np.mean(error**2))


def main() -> None:
    """Trains the block, and checks that the loss falls."""
    target, positions = paint()
    picture = distort(target)
    # A convolution cannot tell where it is, so the predictor is shown the positions too.
    features = np.concatenate([picture, positions], axis=1)

    block = Block(features.shape[1], picture.shape[1])
    losses = [block.step(features, picture, target) for _ in range(STEPS + 1)]
    for step in range(0, STEPS + 1, STEPS // 5):
        print(f"step {step:3}: loss {losses[step]:.5f}")
    assert losses[-1] < losses[0] / 50


if __name__ == "__main__":
    main()
