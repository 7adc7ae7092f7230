"""What a reader of data returns, and the rules that the readers share."""

from dataclasses import dataclass, field

import numpy as np
import psutil

from vae.config import MAX_SIDE
from vae.errors import InputError

Labelled = tuple[np.ndarray, np.ndarray]  # bytes (N, C, H, W), and class indices (N,)
Size = tuple[int, int]

DEFAULT_SIZE = (32, 32)
MAX_CLASSES = 200


@dataclass
class Found:
    train: Labelled
    test: Labelled | None = None
    classes: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


def require_memory(size: int, advice: str = "Use fewer pictures or a smaller --size.") -> None:
    needed, free = 2 * size, psutil.virtual_memory().available  # splitting makes one copy
    if needed > free:
        raise InputError(
            f"The data needs {needed / 1e9:.1f} GB of memory; {free / 1e9:.1f} GB is free. {advice}"
        )


def own_size(sizes: set[Size]) -> Size:
    """Small pictures of one size keep it."""
    size = max(sizes, default=DEFAULT_SIZE)
    return size if len(sizes) == 1 and max(size) <= MAX_SIDE else DEFAULT_SIZE


def with_classes(found: Found, names: np.ndarray) -> Found:
    """Turns each picture's class name, training pictures first, into its index."""
    classes, labels = np.unique(names, return_inverse=True)
    if len(classes) > MAX_CLASSES:
        found.notes.append(f"Labels are not used: there are more than {MAX_CLASSES} classes.")
    elif len(classes) > 1:
        found.classes = tuple(str(name) for name in classes)
        count = len(found.train[0])
        found.train = (found.train[0], labels[:count])
        found.test = found.test and (found.test[0], labels[count:])
    return found


def unlabelled(images: np.ndarray) -> Labelled:
    return images, np.zeros(len(images), np.int64)
