"""Which axes of an array count pictures, rows, columns and channels. Nothing else decides that.

Every function gives pictures channels last, (H, W, C), or says why it cannot.
"""

import math

import numpy as np

from vae.errors import InputError

CHANNELS = (1, 3, 4)
SMALLEST_SIDE = 4
SHAPES = "(N, H, W), (N, H, W, C), (N, C, H, W) or flat squares"


def as_batch(array: np.ndarray, name: str) -> np.ndarray:
    """A view shaped (N, H, W, C), of an array whose first axis counts pictures."""
    if array.ndim not in (2, 3, 4) or array.dtype.kind not in "buif":
        given = f"{array.dtype.name} shaped {array.shape}"
        raise InputError(f"{name} must be numbers shaped {SHAPES}, not {given}.")
    if not array.size:
        raise InputError(f"{name} holds no pictures.")
    if array.ndim == 2:
        return from_rows(array, name)
    if array.ndim == 3 and array.shape[2] in CHANNELS and array.shape[1] > SMALLEST_SIDE:
        raise InputError(f"{name} is shaped {array.shape}, like one picture. Give {SHAPES}.")
    return array[..., None] if array.ndim == 3 else channels_last(array)


def as_picture(array: np.ndarray) -> np.ndarray:
    """A view shaped (H, W, C), of an array that holds one picture."""
    if array.ndim not in (1, 2, 3) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            "A picture must be numbers shaped (H, W), (H, W, C) or (C, H, W), "
            f"not {array.dtype.name} shaped {array.shape}."
        )
    if array.ndim == 1:
        return from_rows(array[None], "The picture")[0]
    return array[..., None] if array.ndim == 2 else channels_last(array)


def one_or_many(array: np.ndarray, prefer_many: bool = False) -> np.ndarray:
    """A view shaped (N, H, W, C). `prefer_many` settles (N, 784) and (4, H, W)."""
    if array.ndim == 2:
        many = prefer_many and array.shape[1] > 64 and bool(square_side(array.shape[1]))
    elif array.ndim == 3:
        channels_first = len(array) in ((1, 3) if prefer_many else CHANNELS)
        many = not channels_first and array.shape[2] not in CHANNELS
    else:
        many = array.ndim > 3
    return as_batch(array, "The batch") if many else as_picture(array)[None]


def channels_last(array: np.ndarray) -> np.ndarray:
    """For one picture or a batch, whose last three axes are (H, W, C) or (C, H, W)."""
    first, _, last = array.shape[-3:]
    is_first, is_last = first in CHANNELS, last in CHANNELS
    if is_first and is_last:  # only one of them may be long enough for a side
        is_first, is_last = last >= SMALLEST_SIDE, first >= SMALLEST_SIDE
    if is_first == is_last:
        raise InputError(
            f"It is not clear which axis of {array.shape} holds the channels. Pictures must be "
            "shaped (N, H, W), (N, H, W, C) or (N, C, H, W), with 1, 3 or 4 channels."
        )
    return np.moveaxis(array, -3, -1) if is_first else array


def square_side(length: int) -> int | None:
    """Of a grey or colour square with this many values; no length can be both."""
    sides = (math.isqrt(length), math.isqrt(length // 3))
    return next(
        (s for s, c in zip(sides, (1, 3), strict=True) if s > 1 and c * s * s == length), None
    )


def from_rows(rows: np.ndarray, name: str) -> np.ndarray:
    if not (side := square_side(rows.shape[1])):
        raise InputError(
            f"{name} has rows of {rows.shape[1]:,} values, which is not a square picture. "
            f"Pictures must be shaped {SHAPES}."
        )
    if side * side == rows.shape[1]:
        return rows.reshape(-1, side, side, 1)
    planes = rows.reshape(-1, 3, side, side).transpose(0, 2, 3, 1)  # as CIFAR keeps them
    pixels = rows.reshape(-1, side, side, 3)
    # Read the wrong way, rows of pixels that belong together are torn apart.
    as_planes, as_pixels = (steps(x[:200], 1) + steps(x[:200], 2) for x in (planes, pixels))
    return pixels if as_pixels < 0.95 * as_planes else planes


def steps(array: np.ndarray, axis: int) -> float:
    return float(np.abs(np.diff(np.nan_to_num(array.astype(np.float32)), axis=axis)).mean())


def roughness(array: np.ndarray, axis: int) -> float:
    """Near 0 if neighbours along `axis` are alike, as pixels are; near 1 if they are unrelated."""
    sample = array[tuple(slice(max(0, n // 2 - 64), n // 2 + 64) for n in array.shape)]
    if sample.shape[axis] < 2:
        return 1
    mixed = np.random.default_rng(0).permutation(sample, axis)
    return (steps(sample, axis) + 1e-30) / (steps(mixed, axis) + 1e-30)


def counts_last(array: np.ndarray) -> bool:
    """Whether this is (pixels, N), (H, W, N) or (H, W, C, N), as MATLAB would have it."""
    if array.ndim not in (2, 3, 4) or array.dtype.kind not in "buif" or not array.size:
        return False
    first, second, last = *array.shape[:2], array.shape[-1]
    if array.ndim == 4:
        return array.shape[2] in (1, 3) and second not in CHANNELS and last not in CHANNELS
    if array.ndim == 2 and not (square_side(first) and square_side(last)):
        return first >= 64 and bool(square_side(first)) and roughness(array, 0) < 0.8
    if array.ndim == 3 and first == second and last > 4 * first:
        return True
    if last <= SMALLEST_SIDE or (along_last := roughness(array, array.ndim - 1)) < 0.7:
        return False
    is_smooth = max(roughness(array, axis) for axis in range(array.ndim - 1)) < along_last / 1.4
    if array.ndim == 2:
        return is_smooth or (first == 784 and last > 4096)
    return second != last and (is_smooth or first == second or last > 8 * max(first, second))
