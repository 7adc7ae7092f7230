"""The data of a wrapped model, which may come just as its network was fed it."""

from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from vae.config import MAX_SIDE, Shape
from vae.data.datasets import Dataset, load_dataset
from vae.data.found import Found
from vae.data.memory import read_memory
from vae.errors import InputError
from vae.interop.adapters import Scale

ENOUGH = 4000  # pictures in memory; a Dataset's transforms take a second for that many


class Source:
    """Data, read once, that can be had in any shape."""

    def __init__(self, data: Any, data_dir: Path, scale: Scale | None) -> None:
        self.data, self.data_dir, self.scale = data, data_dir, scale
        if not isinstance(data, str | PathLike | Dataset):
            self.data = self.some_of(data.dataset if isinstance(data, DataLoader) else data)
        self.native = self.load()

    def load(self, size: tuple[int, int] | None = None, channels: int | None = None) -> Dataset:
        data = deepcopy(self.data) if isinstance(self.data, Found) else self.data  # it is used up
        return load_dataset(data, self.data_dir, size, channels)

    def some_of(self, data: Any) -> Found:
        read_memory(data, found := Found(), ENOUGH)
        rows = np.sort(np.random.default_rng(0).permutation(len(found.items))[:ENOUGH])
        found.items = [found.items[row] for row in rows]
        in_memory = [item for item in found.items if not item.file]
        pictures = self.unnormalised([item.read() for item in in_memory])
        for item, picture in zip(in_memory, pictures, strict=True):
            item.read = picture.view
        return found

    def unnormalised(self, pictures: list[np.ndarray]) -> list[np.ndarray]:
        """Negative pixels are on the network's own scale, which they give away."""
        if len({picture.shape for picture in pictures}) != 1:
            return pictures
        if (x := np.stack(pictures)).dtype.kind != "f" or not x.min() < -0.05:
            return pictures
        low, high = x.min((0, 1, 2)), x.max((0, 1, 2))
        within = -1.001 <= low.min() < -0.9 and high.max() <= 1.001
        seen = (-1.0, 1.0) if within else (low.tolist(), high.tolist())
        self.scale = self.scale or seen
        require_channels(self.scale, x.shape[3])
        fits = np.min(self.scale[0]) <= low.min() + 0.05
        black, white = (np.array(end, np.float32) for end in (self.scale if fits else seen))
        return list(((x - black) / np.where(white == black, 1, white - black)).clip(0, 1))

    def shapes(self, size: tuple[int, int] | None) -> list[Shape]:
        """What the network may take: the data's own shape first, then the usual ones."""
        channels, height, width = self.native.domain.shape
        squares = [(side, side) for side in (32, 28, 64, *range(4, MAX_SIDE))]
        sizes = [size] if size else dict.fromkeys([(height, width), *squares])
        return [(colours, *sides) for sides in sizes for colours in (channels, 4 - channels)]

    def shaped(self, shape: Shape) -> Dataset:
        return self.native if shape == self.native.domain.shape else self.load(shape[1:], shape[0])


def require_channels(scale: Scale, channels: int) -> None:
    if any(np.size(end) not in (1, channels) for end in scale):
        raise InputError(f"The scale of the inputs needs 1 or {channels} numbers for each part.")
