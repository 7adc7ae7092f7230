"""Pictures that are already in memory, as values: (H, W, C) numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from vae.pictures.layout import as_picture, one_or_many
from vae.pictures.reading import Picture, open_picture
from vae.pictures.shades import OVERSHOOT, require_shades, values_of

Pictures = Picture | np.ndarray | Tensor | Sequence["Pictures"]


def each_picture(pictures: Pictures) -> Iterator[np.ndarray]:
    if isinstance(pictures, list | tuple):
        for picture in pictures:
            yield from each_picture(picture)
    elif isinstance(pictures, np.ndarray | Tensor):
        for values in one_or_many(as_numpy(pictures)):
            require_shades(float(values.min()), max(OVERSHOOT, float(values.max())))
            yield values
    else:
        yield one_picture(pictures)


def one_picture(picture: Any) -> np.ndarray:
    """From a file, a PIL image, an array or a tensor."""
    if isinstance(picture, np.ndarray | Tensor):
        return as_picture(as_numpy(picture))
    return values_of(open_picture(picture))


def as_numpy(array: Any) -> np.ndarray:
    if not isinstance(array, Tensor):
        return np.asarray(array)
    array = array.detach().cpu().to_dense()
    is_short_float = array.is_floating_point() and array.element_size() < 4
    return (array.float() if is_short_float else array).numpy()  # NumPy has no bfloat16
