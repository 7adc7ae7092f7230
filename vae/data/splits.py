"""A data set: tensors of bytes, split three ways so that no picture ever changes sides."""

import hashlib
import zlib
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from vae.config import Domain
from vae.data.found import ROLES, LeftOut
from vae.errors import InputError
from vae.pictures.shades import OVERSHOOT, without_spare_channels
from vae.text import count_of

FEWEST = 10
NO_CLASS = -1
TRAIN, VALIDATION, TEST = range(3)  # as in ROLES
GOLDEN = 0x61C8864680B583EB  # its multiples spread evenly over the 64-bit numbers


@dataclass
class Split:
    images: Tensor  # (N, C, H, W) bytes
    labels: Tensor  # (N,); all 0 if there are no classes; NO_CLASS only when held out
    keys: Tensor  # (N,) int64, which tell pictures apart

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Tensor | slice) -> "Split":
        return Split(self.images[index], self.labels[index], self.keys[index])

    def hold_out(self) -> tuple["Split", "Split"]:
        """A tenth, up to 2,000, and the rest. By position, so only for data that never changes."""
        order = torch.randperm(len(self), generator=torch.Generator().manual_seed(0))
        count = min(2000, max(1, len(self) // 10))
        return self[order[:count]], self[order[count:]]


@dataclass
class Dataset:
    name: str  # never a path, since it goes into checkpoints
    domain: Domain
    train: Split
    validation: Split
    test: Split
    notes: list[str] = field(default_factory=list)  # what was found, and what was left out
    by_position: bool = False  # split by `hold_out`, so its keys are row numbers, not hashes

    @property
    def splits(self) -> tuple[Split, Split, Split]:
        return self.train, self.validation, self.test

    @property
    def examples(self) -> Split:
        """The training pictures that a run shows: in its figures, the app and a notebook."""
        return self.train[:2000]

    def fingerprint(self) -> int:
        """Tells whether the data has changed since a run began."""
        checksum = 0
        for split in [self.train] if self.by_position else self.splits:
            for tensor in (split.labels, split.images):
                checksum = zlib.crc32(tensor.contiguous().numpy().ravel().data, checksum)
        return checksum


def content_key(values: np.ndarray, peak: float) -> int:
    """A hash of one picture's stored values, the same in whatever number type they were saved."""
    values = without_spare_channels(values)
    if values.dtype != np.uint8 or peak == 1:
        values = values.astype(np.float32)
        if 0.5 / 255 < peak <= OVERSHOOT:
            values = (values * 255).round()
        elif peak >= 257 and not (values % 257).any():  # bytes stretched to 16 bits
            values = values / 257
        if values.max() == 1:
            values = values * 255
        if ((as_bytes := values.clip(0, 255).astype(np.uint8)) == values).all():
            values = as_bytes
    digest = hashlib.sha256(str(values.shape).encode() + values.tobytes()).digest()
    return int.from_bytes(digest[:8], "little", signed=True)


def assign(keys: np.ndarray, given: np.ndarray, notes: list[str]) -> list[np.ndarray]:
    """The rows of each split. `given` is where the source put each picture, TRAIN by default."""
    roles = given.copy()
    for held in (TEST, VALIDATION):
        leaked = (roles >= TRAIN) & (roles < held) & np.isin(keys, keys[roles == held])
        if leaked.any():
            copies = count_of(int(leaked.sum()), "picture")
            notes.append(LeftOut(f"Left out {copies} also found in the {ROLES[held]} split."))
            roles[leaked] = -1
    pool = roles == TRAIN
    if pool.sum() < FEWEST:
        raise InputError(f"Training needs at least {FEWEST} pictures, and there are {pool.sum()}.")
    missing = [held for held in (VALIDATION, TEST) if not (roles == held).any()]
    for held in missing:
        roles[pool & (keys % 10 == held)] = held
    if len(missing) == 1:
        notes.append(f"There is no {ROLES[missing[0]]} split, so a tenth of train serves as one.")
    fill_empty(roles, keys, pool, notes)
    return [np.flatnonzero(roles == role) for role in (TRAIN, VALIDATION, TEST)]


def fill_empty(roles: np.ndarray, keys: np.ndarray, pool: np.ndarray, notes: list[str]) -> None:
    """In a small set the hash may leave a split empty. It then borrows one picture."""
    for role in (TRAIN, VALIDATION, TEST):
        if not (roles == role).any():
            spare = max((np.unique(keys[pool & (roles == other)]) for other in range(3)), key=len)
            if len(spare) > 1:
                roles[keys == spare[0]] = role
            else:
                notes.append("Nearly all the pictures are copies, so held-out figures mean little.")
                fullest = np.bincount(roles[pool]).argmax()
                roles[np.flatnonzero(pool & (roles == fullest))[0]] = role


def shuffled(rows: np.ndarray, keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`rows` in an order that only their content decides, so any prefix is a fair sample."""
    rows = rows[np.lexsort((labels[rows], keys[rows]))]
    copy_number = np.arange(len(rows)) - np.searchsorted(keys[rows], keys[rows])
    return rows[np.argsort(keys[rows] + copy_number * GOLDEN, kind="stable")]


def has_light_background(images: Tensor) -> bool:
    return bool(images[:1000, :, [0, 0, -1, -1], [0, -1, 0, -1]].float().mean() > 127)
