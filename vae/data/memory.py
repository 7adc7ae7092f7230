"""Finds the pictures in arrays, tensors, lists and torch Datasets."""

from collections.abc import Mapping
from functools import partial
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.utils.data import IterableDataset, Subset

from vae.data.arrays import add_array, as_names, class_name
from vae.data.found import Found, Item
from vae.errors import InputError
from vae.pictures.arrays import as_numpy, one_picture


def read_memory(source: Any, found: Found, most: int | None = None) -> None:
    """`most` is how much to take of a stream, which may never end."""
    labels, found.class_names = None, listed_classes(source)
    if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], Image.Image):
        source, labels = source[0], as_labels(source[1])
    if hasattr(source, "__array__"):  # a NumPy array, a tensor or a data frame
        return add_array(found, "The array", as_numpy(source), labels)
    if isinstance(source, IterableDataset):
        source = list(islice(source, most))
    is_indexed = hasattr(source, "__len__") and hasattr(source, "__getitem__")
    if not is_indexed or isinstance(source, Mapping | str | bytes):
        raise InputError(
            "Data is a name, a path, an array, a tensor, a pair (images, labels), a list of "
            f"pictures or a torch Dataset with a length, not a {type(source).__name__}."
        )

    items: list[Item] = []

    def read(row: int) -> np.ndarray:
        """A Dataset gives the label with the picture, and may be too large to go through twice."""
        picture = source[row]
        if isinstance(picture, Mapping) and (keys := {"image", "data"} & set(picture)):
            picture = picture[max(keys)], picture.get("label")
        if isinstance(picture, tuple | list) and picture:
            picture, *rest = picture
            if rest and labels is None:
                items[row].label = one_label(rest[0])
        return one_picture(picture)

    for row, label in enumerate(as_names(labels, len(source), "The data", found.notes)):
        is_file = isinstance(source, list | tuple) and isinstance(source[row], str | PathLike)
        items.append(Item(partial(read, row), label, file=str(source[row]) if is_file else None))
    found.items += items


def listed_classes(source: Any) -> Any:
    while isinstance(source, Subset):
        source = source.dataset
    return getattr(source, "classes", None)


def as_labels(labels: Any) -> np.ndarray | None:
    if isinstance(labels, list | tuple):
        labels = [label.tolist() if isinstance(label, Tensor) else label for label in labels]
    try:
        return None if labels is None else as_numpy(labels)
    except ValueError:
        raise InputError("Labels must be one number or name for each picture.") from None


def one_label(label: Any) -> str | None:
    """None for what is no class: a mask, a box, a measurement."""
    if isinstance(label, str | bytes | int):
        return class_name(label)
    if isinstance(label, float | np.generic | np.ndarray | Tensor):
        return as_names(as_numpy(label)[None], 1, "", [])[0]
    return None
