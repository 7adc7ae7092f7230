"""The data of a wrapped model, which may come just as its network was fed it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from vae.config import MAX_SIDE, Shape
from vae.data.arrays import as_pictures
from vae.data.datasets import Dataset, load_dataset
from vae.data.memory import as_labels, listed_classes
from vae.errors import InputError
from vae.own.adapters import Scale, ends
from vae.pictures.arrays import as_numpy

ENOUGH = 4000  # pictures in memory; a Dataset's transforms take a second for that many


class Items(list[Any]):
    classes: Any = None  # the names of the labels, as a torchvision Dataset has them


class Source:
    """Data, read once, that can be had in any shape."""

    def __init__(self, data: Any, data_dir: Path, scale: Scale | None) -> None:
        self.data, self.data_dir, self.scale = data, data_dir, scale
        if isinstance(data, DataLoader):
            self.data = data.dataset
        if not isinstance(self.data, str | PathLike | Dataset):
            self.data = some_of(self.data)
            if isinstance(self.data, Items):
                self.undo_normalising(self.data)
        self.native = load_dataset(self.data, data_dir)

    def undo_normalising(self, items: Items) -> None:
        """Negative pixels are on the network's own scale, which they give away."""
        pictures = [item[0] for item in items]
        if len({getattr(picture, "shape", None) for picture in pictures}) > 1:
            return
        if not pictures or not isinstance(pictures[0], Tensor | np.ndarray):
            return
        array = np.stack([as_numpy(picture) for picture in pictures])
        if array.dtype.kind != "f" or not array.min() < -0.05:
            return
        x = torch.from_numpy(as_pictures(array, "The data", counted=True)).movedim(-1, 1).float()
        low, high = x.amin((0, 2, 3)), x.amax((0, 2, 3))
        within = -1.001 <= low.min() < -0.9 and high.max() <= 1.001
        seen = (-1.0, 1.0) if within else (low.tolist(), high.tolist())
        self.scale = self.scale or seen
        require_channels(self.scale, x.shape[1])
        fits = np.min(self.scale[0]) <= float(low.min()) + 0.05
        black, white = ends(self.scale if fits else seen, x)
        x = ((x - black) / (white - black)).nan_to_num(0).clamp(0, 1)
        items[:] = [(picture, *item[1:]) for picture, item in zip(x, items, strict=True)]

    def shapes(self, size: tuple[int, int] | None) -> list[Shape]:
        """What the network may take: the data's own shape first, then the usual ones."""
        channels, height, width = self.native.domain.shape
        squares = [(side, side) for side in (32, 28, 64, *range(4, MAX_SIDE))]
        sizes = [size] if size else dict.fromkeys([(height, width), *squares])
        return [(colours, *sides) for sides in sizes for colours in (channels, 4 - channels)]

    def shaped(self, shape: Shape) -> Dataset:
        if shape == self.native.domain.shape:
            return self.native
        return load_dataset(self.data, self.data_dir, shape[1:], shape[0])


def require_channels(scale: Scale, channels: int) -> None:
    if any(np.size(end) not in (1, channels) for end in scale):
        raise InputError(f"The scale of the inputs needs 1 or {channels} numbers for each part.")


def some_of(data: Any) -> Any:
    """Up to ENOUGH items (picture, label). What is not understood is left to `load_dataset`."""
    labels = None
    if isinstance(data, tuple) and len(data) == 2 and hasattr(data[0], "shape"):
        data, labels = data[0], as_labels(data[1])
        if labels is not None and labels.shape[:1] != data.shape[:1]:
            return data, labels
    if isinstance(data, IterableDataset):
        data = list(islice(data, ENOUGH))
    is_indexed = isinstance(data, Iterable) or hasattr(data, "__getitem__")
    if not is_indexed or not hasattr(data, "__len__") or isinstance(data, Mapping | bytes):
        return data
    data = as_numpy(data) if hasattr(data, "__array__") else data
    rows = np.sort(np.random.default_rng(0).permutation(len(data))[:ENOUGH]).tolist()
    if isinstance(data, list | tuple) and data and isinstance(data[0], str | PathLike):
        return [data[row] for row in rows]
    items = Items(
        as_item(data[row]) if labels is None else (data[row], labels[row]) for row in rows
    )
    items.classes = listed_classes(data)
    return items


def as_item(item: Any) -> tuple[Any, ...]:
    if isinstance(item, Mapping) and (key := next((k for k in ("image", "data") if k in item), "")):
        return item[key], item.get("label")
    return tuple(item) if isinstance(item, tuple | list) and item else (item,)
