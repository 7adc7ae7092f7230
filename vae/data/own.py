"""A user's own data, from any source: found, read, labelled and split."""

import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vae.config import MAX_CLASSES
from vae.data import files, folders, memory, stacks, survey
from vae.data.arrays import name_classes
from vae.data.formats import reading
from vae.data.found import ROLES, Found
from vae.data.splits import NO_CLASS, TEST, Dataset, Split, assign, has_light_background, shuffled
from vae.errors import InputError
from vae.text import short

OPENINGS = {b"\x93NUM": ".npy", b"PK\x03\x04": ".zip", b"\0\0\x08\x03": "idx"}


def read_own(source: Any, wanted: survey.Wanted, held_out: bool = False) -> Dataset:
    """With `held_out`, nothing is for training, and labels follow the classes of `wanted.like`."""
    with ExitStack() as stack:
        found = source if isinstance(source, Found) else find(source, stack)
        read = survey.read_all(found, wanted)
    if found.class_names is not None:
        name_classes(found, found.class_names)
    names = [found.items[row].label for row in read.rows]
    given = np.array([ROLES.index(found.items[row].role) for row in read.rows], int)
    keys = np.array([facts.key for facts in read.facts], np.int64)
    found.items.clear()  # lets go of the source's arrays, before splitting makes its copy
    notes = folders.describe_skipped(found.skipped, len(names)) + found.notes
    try:
        if not names:
            raise InputError("No pictures were found.")
        parts = only_test(given) if held_out else assign(keys, given, notes)
    except InputError as error:
        causes = [short(note.strip(), 200) for note in notes[:2] + notes[2:][-2:]]
        raise InputError(" ".join([str(error), *causes])) from None

    if held_out and wanted.like:
        classes = wanted.like.classes
    else:
        classes = choose_classes((names[row] for row in parts[0]), found.class_order, notes)
    index: dict[str | None, int] = {name: number for number, name in enumerate(classes)}
    labels = np.array([index.get(name, NO_CLASS) if classes else 0 for name in names], np.int64)
    train, validation, test = (
        Split(*map(torch.from_numpy, (read.images[read.rows[rows]], labels[rows], keys[rows])))
        for rows in (shuffled(part, keys, labels) for part in parts)
    )
    light = has_light_background((test if held_out else train).images)
    domain = replace(read.domain, classes=classes, light_background=light)
    notes = survey.describe(read.facts, domain) + notes
    return Dataset("custom", domain, train, validation, test, notes)


def find(source: Any, stack: ExitStack) -> Found:
    found = Found()
    if not isinstance(source, Path):
        memory.read_memory(source, found)
    elif source.is_dir():
        folders.read_files(list(files.in_folder(source, found.notes)), found)
    elif (kind := kind_of_file(source)) == ".zip":
        opened = stack.enter_context(source.open("rb"))
        with reading(files.File.at(source)):
            archive = zipfile.ZipFile(opened)
        folders.read_files(list(files.in_archive(archive)), found)
    else:
        stacks.read_one(files.File.at(source), kind, found)
    return found


def kind_of_file(path: Path) -> str:
    with path.open("rb") as file:
        by_content = OPENINGS.get(file.read(4))
    by_name = ".zip" if path.suffix.lower() == ".zip" else stacks.kind_of(path.name)
    if by_content == ".zip" and by_name != ".zip":
        return ".npz"
    if kind := by_content or by_name:
        return kind
    raise InputError(
        f"{short(path.name)} is not a data set. Give a folder or a .zip of pictures, or a .npy, "
        ".npz, .csv or idx file. Files of pickled objects are never opened."
    )


def only_test(given: np.ndarray) -> list[np.ndarray]:
    rows = np.flatnonzero(given == TEST) if TEST in given else np.arange(len(given))
    return [rows[:0], rows[:0], rows]


def choose_classes(
    training: Iterable[str | None], order: tuple[str, ...], notes: list[str]
) -> tuple[str, ...]:
    """Only what the model is trained on can be one of its classes."""
    labels = set(training)
    names = {name for name in labels if name is not None}
    if len(names) > MAX_CLASSES:
        notes.append(f"Labels are not used: there are more than {MAX_CLASSES} classes.")
    elif names and None in labels:
        notes.append("Labels are not used: some training pictures have none.")
    elif len(names) > 1:
        listed = [name for name in order if name in names]
        numbered = all(name.removeprefix("-").isdecimal() for name in names)
        return tuple(listed or sorted(sorted(names), key=float if numbered else str))
    return ()
