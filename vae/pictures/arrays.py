"""Pictures that are already in memory, as values: (H, W, C) numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from vae.errors import InputError
from vae.pictures.reading import Picture, open_picture
from vae.pictures.shades import OVERSHOOT, require_shades, values_of

Pictures = Picture | np.ndarray | Tensor | Sequence["Pictures"]

CHANNELS = (1, 3, 4)
SMALLEST_SIDE = 4


def each_picture(pictures: Pictures) -> Iterator[np.ndarray]:
    if isinstance(pictures, list | tuple):
        for picture in pictures:
            yield from each_picture(picture)
    elif isinstance(pictures, np.ndarray | Tensor):
        array = as_numpy(pictures)
        is_grey_batch = array.ndim == 3 and not {len(array), array.shape[2]} & {*CHANNELS}
        for picture in array if array.ndim == 4 or is_grey_batch else [array]:
            values = one_picture(picture)
            require_shades(float(values.min()), max(OVERSHOOT, float(values.max())))
            yield values
    else:
        yield one_picture(pictures)


def one_picture(picture: Any) -> np.ndarray:
    """From a file, a PIL image, or numbers shaped (H, W), (H, W, C) or (C, H, W)."""
    if not isinstance(picture, np.ndarray | Tensor):
        return values_of(open_picture(picture))
    array = as_numpy(picture)
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            "A picture must be numbers shaped (H, W), (H, W, C) or (C, H, W), "
            f"not {array.dtype.name} shaped {array.shape}."
        )
    return array[..., None] if array.ndim == 2 else channels_last(array)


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


def as_numpy(array: Any) -> np.ndarray:
    if not isinstance(array, Tensor):
        return np.asarray(array)
    array = array.detach().cpu().to_dense()
    is_short_float = array.is_floating_point() and array.element_size() < 4
    return (array.float() if is_short_float else array).numpy()  # NumPy has no bfloat16
