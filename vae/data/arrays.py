"""Makes sense of one array of pictures and one of labels, or says why it cannot."""

import math
from functools import partial
from typing import Any

import numpy as np

from vae.data.found import Found, Item, Role, as_text, short
from vae.errors import InputError
from vae.pictures.arrays import CHANNELS, SMALLEST_SIDE, channels_last

SHAPES = "(N, H, W), (N, H, W, C), (N, C, H, W) or flat squares"


def add_array(
    found: Found, name: str, array: np.ndarray, labels: np.ndarray | None, role: Role = "train"
) -> None:
    counted = labels is not None and labels.shape[:1] == array.shape[:1]
    pictures = as_pictures(array, short(name), counted)
    names = as_names(labels, len(pictures), short(name), found.notes)
    take = pictures.__getitem__
    found.items += [Item(partial(take, row), label, role) for row, label in enumerate(names)]


def as_pictures(array: np.ndarray, name: str, counted: bool = False) -> np.ndarray:
    """A view shaped (N, H, W, C). `counted`: labels confirm that the first axis counts pictures."""
    if array.ndim not in (2, 3, 4) or array.dtype.kind not in "buif":
        given = f"{array.dtype.name} shaped {array.shape}"
        raise InputError(f"{name} must be numbers shaped {SHAPES}, not {given}.")
    if not array.size:
        raise InputError(f"{name} holds no pictures.")
    if not counted and counts_last(array):
        raise InputError(
            f"{name} is shaped {array.shape}, and its last axis seems to count the pictures. "
            "Put that axis first, with np.moveaxis(array, -1, 0)."
        )
    if array.ndim == 2:
        return from_rows(array, name)
    if array.ndim == 3 and array.shape[2] in CHANNELS and array.shape[1] > SMALLEST_SIDE:
        raise InputError(f"{name} is shaped {array.shape}, like one picture. Give {SHAPES}.")
    return array[..., None] if array.ndim == 3 else channels_last(array)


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


def as_names(labels: np.ndarray | None, count: int, name: str, notes: list[str]) -> list[Any]:
    """Each picture's class, as text or None."""
    if labels is None:
        return [None] * count
    if labels.shape == (1, count):
        labels = labels[0]
    if labels.shape[:1] != (count,):
        raise InputError(
            f"{name} needs one label for each of its {count:,} pictures, or no labels at all; "
            f"the labels are shaped {labels.shape}."
        )
    if is_one_hot(labels):
        labels = labels.argmax(1)
    if labels.size != count:
        notes.append(f"The labels of {name} are not used: a picture has several, not one class.")
        return [None] * count
    values = labels.ravel().tolist()
    if any(isinstance(value, float) and value % 1 > 0 for value in values):
        notes.append(f"The labels of {name} are not used: they are fractions, not classes.")
        return [None] * count
    return [class_name(value) for value in values]


def is_one_hot(labels: np.ndarray) -> bool:
    if labels.ndim != 2 or labels.shape[1] < 2 or labels.dtype.kind not in "buif":
        return False
    return bool(((labels != 0).sum(1) == 1).all() and (labels.sum(1) == 1).all())


def class_name(label: object) -> str | None:
    if isinstance(label, float):
        return str(int(label)) if math.isfinite(label) else None  # "7", not "7.0"
    return None if label is None else as_text(label) or None


def name_classes(found: Found, names: Any) -> None:
    """Gives numbered classes the names that their source lists for them."""
    by_number = {str(number): as_text(name) for number, name in enumerate(names)}
    labels = {item.label for item in found.items} - {None, "-1"}
    if labels <= set(by_number) and not labels <= set(by_number.values()):
        for item in found.items:
            item.label = by_number.get(item.label or "")
        found.class_order = tuple(dict.fromkeys(by_number.values()))
