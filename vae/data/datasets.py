"""Data sets, held as tensors of bytes and split three ways."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vae.config import Domain
from vae.data import arrays, folders, mnist
from vae.errors import InputError
from vae.pictures.pixels import resize

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_FILES = {"digits": SAMPLES / "mnist.npz", "fashion": SAMPLES / "fashion-mnist.npz"}
NAMED = {
    "mnist": "digits",
    "mnist-sample": "digits",
    "fashion-mnist": "fashion",
    "fashion-mnist-sample": "fashion",
}
HELD_OUT = 2000  # a split takes a tenth of the pictures, up to this many
FEWEST = 10


@dataclass
class Split:
    images: Tensor  # (N, C, H, W) bytes
    labels: Tensor  # (N,), all 0 for unlabelled data

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Tensor | slice) -> "Split":
        return Split(self.images[index], self.labels[index])

    def hold_out(self) -> tuple["Split", "Split"]:
        """The held-out part and the rest, both shuffled, and the same for every run."""
        order = torch.randperm(len(self), generator=torch.Generator().manual_seed(0))
        count = min(HELD_OUT, max(1, len(self) // 10))
        return self[order[:count]], self[order[count:]]


@dataclass
class Dataset:
    name: str  # never a path, since it goes into checkpoints
    domain: Domain
    train: Split
    validation: Split
    test: Split
    notes: list[str] = field(default_factory=list)  # what was left out, and why

    def fingerprint(self) -> int:
        """Tells whether the data has changed since a run began."""
        return zlib.crc32(
            self.train.images.numpy().data, zlib.crc32(self.train.labels.numpy().data)
        )


def load_dataset(
    source: str,
    data_dir: Path = Path("data"),
    size: tuple[int, int] | None = None,
    channels: int | None = None,
) -> Dataset:
    """`source` is a name in NAMED, a folder of pictures or a NumPy file."""
    kind = NAMED.get(source, "custom")
    if source.endswith("-sample") and source in NAMED:
        found = arrays.read_numpy(SAMPLE_FILES[kind], None, None)
    elif source in NAMED:
        found = mnist.read(source, data_dir)
    elif Path(source).is_dir():
        found = folders.read_folder(Path(source), size, channels)
    elif Path(source).is_file():
        found = arrays.read_numpy(Path(source), size, channels)
    else:
        raise InputError(f"There is no folder or file {source}. Named sets: {', '.join(NAMED)}.")

    def split(images: np.ndarray, labels: np.ndarray) -> Split:
        pictures = torch.from_numpy(images)
        pictures = resize(pictures, size) if size else pictures
        return Split(pictures.contiguous(), torch.from_numpy(labels).long())

    train = split(*found.train)
    if len(train) < FEWEST:
        problem = f"Training needs at least {FEWEST} pictures, and {source} has {len(train)}."
        raise InputError(" ".join([problem, *found.notes[:2]]))
    test, train = (split(*found.test), train) if found.test else train.hold_out()
    validation, train = train.hold_out()
    corners = train.images[:1000, :, [0, 0, -1, -1], [0, -1, 0, -1]].float()
    classes = mnist.FASHION_CLASSES if kind == "fashion" else found.classes
    shape = tuple(train.images.shape[1:])
    domain = Domain(shape, kind, classes, bool(corners.mean() > 127))  # type: ignore[arg-type]
    name = source if source in NAMED else "custom"
    return Dataset(name, domain, train, validation, test, found.notes)
