"""Pairs an array of pictures with its labels, and makes classes of those."""

import math
from functools import partial
from typing import Any

import numpy as np

from vae.data.found import Found, Item, Role
from vae.errors import InputError
from vae.pictures.layout import as_batch, counts_last
from vae.text import as_text, short


def add_array(
    found: Found, name: str, array: np.ndarray, labels: np.ndarray | None, role: Role = "train"
) -> None:
    counted = labels is not None and labels.shape[:1] == array.shape[:1]
    if not counted and counts_last(array):
        raise InputError(
            f"{short(name)} is shaped {array.shape}, and its last axis seems to count the "
            "pictures. Put that axis first, with np.moveaxis(array, -1, 0)."
        )
    pictures = as_batch(array, short(name))
    names = as_names(labels, len(pictures), short(name), found.notes)
    take = pictures.__getitem__
    found.items += [Item(partial(take, row), label, role) for row, label in enumerate(names)]


def as_names(labels: np.ndarray | None, count: int, name: str, notes: list[str]) -> list[Any]:
    """Each picture's class, as text or None."""
    if labels is None:
        return [None] * count
    if labels.shape == (1, count):
        labels = labels[0]
    if labels.shape[:1] != (count,):
        raise InputError(
            f"{name} needs one label for each of its {count:,} pictures, or no labels at all; "
            f"the labels are shaped {labels.shape}."
        )
    if is_one_hot(labels):
        labels = labels.argmax(1)
    if labels.size != count:
        notes.append(f"The labels of {name} are not used: a picture has several, not one class.")
        return [None] * count
    values = labels.ravel().tolist()
    if any(isinstance(value, float) and value % 1 > 0 for value in values):
        notes.append(f"The labels of {name} are not used: they are fractions, not classes.")
        return [None] * count
    return [class_name(value) for value in values]


def is_one_hot(labels: np.ndarray) -> bool:
    if labels.ndim != 2 or labels.shape[1] < 2 or labels.dtype.kind not in "buif":
        return False
    return bool(((labels != 0).sum(1) == 1).all() and (labels.sum(1) == 1).all())


def class_name(label: object) -> str | None:
    if isinstance(label, float):
        return str(int(label)) if math.isfinite(label) else None  # "7", not "7.0"
    return None if label is None else as_text(label) or None


def name_classes(found: Found, names: Any) -> None:
    """Gives numbered classes the names that their source lists for them."""
    by_number = {str(number): as_text(name) for number, name in enumerate(names)}
    labels = {item.label for item in found.items} - {None, "-1"}
    if labels <= set(by_number) and not labels <= set(by_number.values()):
        for item in found.items:
            item.label = by_number.get(item.label or "")
        found.class_order = tuple(dict.fromkeys(by_number.values()))
