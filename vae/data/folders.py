"""Finds the pictures among the files of a folder or a zip archive."""

import zipfile
from collections import defaultdict
from functools import partial
from pathlib import PurePath

import numpy as np

from vae.config import SOFTWARE
from vae.data import stacks
from vae.data.files import File, Place, users_own
from vae.data.found import Found, Item, LeftOut
from vae.data.layout import arrange
from vae.data.splits import FEWEST
from vae.errors import InputError
from vae.pictures.reading import open_picture
from vae.pictures.shades import values_of
from vae.text import count_of, short, some

PICTURE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff"),
    *(".heic", ".heif", ".avif", ".ppm", ".pgm", ".pbm"),
}


class OwnOutput(InputError):
    """A sheet of samples or reconstructions."""


def read_files(files: list[File], found: Found) -> None:
    files = users_own(files, found.notes)
    folders: dict[Place, list[File]] = defaultdict(list)
    for file in files:
        folders[file.folder].append(file)
    # Folders without a picture must have no say in the layout.
    folders = {p: kept for p, inside in folders.items() if (kept := from_first(inside, found))}
    counts = {place: len(inside) for place, inside in folders.items()}
    if sum(looks_like_picture(f.name) for inside in folders.values() for f in inside) < FEWEST:
        # Beside any picture, a CSV file is a list of labels and data/MNIST is a download.
        kinds = (".npy", ".npz") if folders else stacks.KINDS
        near = [file for file in files if not folders or file.folder in ((), *folders)]
        if stored := [file for file in near if stacks.kind_of(file.name) in kinds]:
            found.skipped.clear()
            return stacks.read_several(stored, found)
    for place, (role, label) in arrange(counts, found.notes).items():
        found.items += [Item(partial(read, f), label, role, str(f)) for f in folders[place]]


def from_first(files: list[File], found: Found) -> list[File]:
    """`files` from the first that is a picture onwards."""
    for index, file in enumerate(files):
        try:
            read(file)
            return files[index:]
        except InputError as error:
            found.skipped[str(file)] = type(error)(*error.args)
    return []


def read(file: File) -> np.ndarray:
    try:
        with file.open() as opened:
            image = open_picture(opened)
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror}.") from None
    except (RuntimeError, zipfile.BadZipFile):
        raise InputError("It is damaged, encrypted or packed in an unusual way.") from None
    if image.info.get("Software") == SOFTWARE:
        raise OwnOutput
    return values_of(image)


def looks_like_picture(name: str) -> bool:
    return PurePath(name).suffix.lower() in PICTURE_SUFFIXES


def describe_skipped(skipped: dict[str, InputError], good: int) -> list[str]:
    own = sorted(name for name, error in skipped.items() if isinstance(error, OwnOutput))
    rest = sorted(set(skipped) - set(own))
    broken = [name for name in rest if looks_like_picture(name)]
    others = [name for name in rest if not looks_like_picture(name)]
    notes = []
    if broken:
        notes.append(f"Skipped {len(broken):,} unreadable of {good + len(broken):,} files:")
        notes += [f"  {short(name)}: {skipped[name]}" for name in broken[:5]]
        notes += [f"  and {len(broken) - 5:,} more."] if len(broken) > 5 else []
    if others:
        notes.append(f"Ignored {count_of(len(others), 'file')} of other kinds: {some(others)}.")
    if own:
        notes.append(f"Ignored {count_of(len(own), 'picture')} that {SOFTWARE} made: {some(own)}.")
    return list(map(LeftOut, notes))
