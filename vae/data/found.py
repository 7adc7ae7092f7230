"""What a reader of data returns, and the helpers that the readers share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import psutil

from vae.config import MAX_SIDE
from vae.errors import InputError

Role = Literal["train", "validation", "test"]
Size = tuple[int, int]

ROLES: tuple[Role, ...] = ("train", "validation", "test")
DEFAULT_SIZE = (32, 32)


class LeftOut(str):
    """A note that some of the source is not used, which pages and commands give more weight."""


@dataclass(slots=True)
class Item:
    """One picture, not yet read."""

    read: Callable[[], np.ndarray]  # gives its stored values, (H, W, C)
    label: str | None = None
    role: Role = "train"
    file: str | None = None  # a file that cannot be read is skipped; anything else is an error


@dataclass
class Found:
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    class_order: tuple[str, ...] = ()  # where the source has one
    class_names: Any = None  # of numbered labels, as a torchvision Dataset lists them
    skipped: dict[str, InputError] = field(default_factory=dict)  # by file name


def require_memory(size: int, advice: str = "Use fewer pictures or a smaller --size.") -> None:
    needed, free = 2 * size, psutil.virtual_memory().available  # reading or splitting copies it
    if needed > free:
        raise InputError(
            f"The data needs {needed / 1e9:.1f} GB of memory; {free / 1e9:.1f} GB is free. {advice}"
        )


def own_size(sizes: set[Size]) -> Size:
    """Small pictures of one size keep it."""
    size = max(sizes, default=DEFAULT_SIZE)
    return size if len(sizes) == 1 and max(size) <= MAX_SIDE else DEFAULT_SIZE
