"""What the families' cases have in common."""

from typing import Any

from numpy.typing import NDArray


def mark_others(**counts: int) -> str:
    """Such as " n4 s2", for those that are not 1."""
    return "".join(f" {letter}{count}" for letter, count in counts.items() if count != 1)


def fade(array: NDArray[Any]) -> None:
    """Makes a contiguous float32 array denormal, but for an eighth that outputs are compared by."""
    array.reshape(-1)[array.size // 8 :] *= 1e-41
