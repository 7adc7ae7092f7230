"""Loads any data set: by name, from a path or from memory. See docs/data.md."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from vae.config import MAX_SIDE, NAMED, Domain
from vae.data.format_1 import read_format_1
from vae.data.found import ROLES, Size
from vae.data.named import SAMPLE_FILES, read_named
from vae.data.own import kind_of_file, read_own
from vae.data.saved import read_saved, save_dataset
from vae.data.splits import NO_CLASS, Dataset, Split
from vae.data.survey import Wanted
from vae.errors import InputError, require_range
from vae.pictures.pixels import resize
from vae.text import count_of, short, some

__all__ = ["SAMPLE_FILES", "Dataset", "load_dataset", "load_held_out", "save_dataset"]

LONGEST_LINE, MOST_NOTES = 400, 30


def load_dataset(
    source: Any,
    data_dir: Path = Path("data"),
    size: Size | None = None,
    channels: int | None = None,
    *,
    like: Domain | None = None,
    format_1: bool = False,
) -> Dataset:
    """`source` is a name in NAMED, a path, or pictures in memory.

    `like` lends a model's shape, pixel scale and backdrop; the classes are the data's own.
    `format_1` splits own data as runs of that format did.
    """
    if like:
        size, channels = like.shape[1:], like.shape[0]
    return described(read(source, data_dir, Wanted(size, channels, like), format_1=format_1))


def load_held_out(source: Any, like: Domain, data_dir: Path = Path("data")) -> Dataset:
    """For scoring a model. `test` is the source's own test split, or else all of its pictures.

    The other splits are empty, and labels follow `like.classes`.
    """
    data = read(source, data_dir, Wanted(like.shape[1:], like.shape[0], like), held_out=True)
    test, known = data.test, {name: number for number, name in enumerate(like.classes)}
    numbers = torch.tensor([*(known.get(name, NO_CLASS) for name in data.domain.classes), NO_CLASS])
    test.labels = numbers[test.labels] if known else torch.zeros_like(test.labels)
    domain = replace(data.domain, classes=like.classes)
    return described(replace(data, domain=domain, train=test[:0], validation=test[:0]))


def read(
    source: Any, data_dir: Path, wanted: Wanted, held_out: bool = False, format_1: bool = False
) -> Dataset:
    for side in wanted.size or ():
        require_range("A picture's side", side, 1, MAX_SIDE)
    if wanted.channels not in (None, 1, 3):
        raise InputError(f"Pictures have 1 or 3 channels, not {short(wanted.channels)}.")
    if isinstance(source, Dataset):
        return reshaped(source, wanted)
    if isinstance(source, str) and source in NAMED:
        return reshaped(read_named(source, Path(data_dir)), wanted)
    if not isinstance(source, str | os.PathLike):
        return read_own(source, wanted, held_out)
    path = Path(os.path.expanduser(os.fsdecode(source)))  # noqa: PTH111 (pathlib fails on ~typo)
    try:
        if source == "" or not (path.is_dir() or path.is_file()):
            problem = f"There is no folder or file {short(source, 200)}."
            raise InputError(f"{problem} Named sets: {', '.join(NAMED)}.")
        if format_1:
            return read_format_1(path, wanted.size)
        if path.is_file() and kind_of_file(path) == ".npz" and (saved := read_saved(path)):
            return reshaped(saved, wanted)
        return read_own(path, wanted, held_out)
    except OSError as error:
        place = short(error.filename or path, 200)
        raise InputError(f"Cannot read {place}: {error.strerror or 'it is damaged'}.") from error


def reshaped(data: Dataset, wanted: Wanted) -> Dataset:
    """A copy of data that is already split, stretched to the size and channels wanted."""
    channels, size = wanted.channels or data.domain.shape[0], wanted.size or data.domain.shape[1:]

    def reshape(split: Split) -> Split:
        images = resize(split.images, size)
        if images.shape[1] > channels:
            luma = torch.tensor([0.299, 0.587, 0.114])[:, None, None]
            images = (images * luma).sum(1, keepdim=True).round().byte()
        return replace(split, images=images.expand(-1, channels, -1, -1).contiguous())

    train, validation, test = map(reshape, data.splits)
    domain = replace(data.domain, shape=(channels, size[0], size[1]))
    notes = [f"Size: {size[0]}x{size[1]} in {'grey' if channels == 1 else 'colour'}."]
    return Dataset(data.name, domain, train, validation, test, notes, data.by_position)


def described(data: Dataset) -> Dataset:
    """Opens the notes with the counts, and makes every line short and printable."""
    splits = zip(ROLES, data.splits, strict=True)
    counts = [f"{len(split):,} {role}" for role, split in splits if len(split)]
    lines = [f"Pictures: {', '.join(counts)}."]
    if classes := data.domain.classes:
        labels = torch.cat([split.labels for split in data.splits])
        unknown, *sizes = torch.bincount(labels - NO_CLASS, minlength=len(classes) + 1).tolist()
        listed = some((f"{name} ({n:,})" for name, n in zip(classes, sizes, strict=True)), 10)
        lines.append(f"{len(classes)} classes: {listed}.")
        if unknown:
            lines.append(f"Held out with no class of the model: {count_of(unknown, 'picture')}.")
    notes = list(dict.fromkeys(lines + data.notes))[:MOST_NOTES]
    return replace(data, notes=[type(line)(short(line, LONGEST_LINE)) for line in notes])
