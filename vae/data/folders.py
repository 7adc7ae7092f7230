"""Reads a folder of pictures: flat, a subfolder for each class, or those under train/ and test/."""

import math
import os
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vae.data.found import Found, Size, own_size, require_memory, unlabelled, with_classes
from vae.errors import InputError
from vae.pictures.reading import fit, open_picture, picture_files

TEST_FOLDERS = ("test", "testing")
SPLIT_FOLDERS = (*TEST_FOLDERS, "train", "training", "val", "valid", "validation")


def read_folder(folder: Path, size: Size | None, channels: int | None) -> Found:
    files = list(picture_files(folder))
    size = size or own_size(sizes_of(files[:: max(1, len(files) // 50)]))
    shape = (len(files), channels or 3, *size)
    require_memory(math.prod(shape))
    images = np.empty(shape, np.uint8)
    read: list[Path] = []
    problems, colour = [], False
    for path in tqdm(files, "Reading", unit=" files", delay=1, leave=False, disable=None):
        try:
            image = images[len(read)] = fit(open_picture(path), shape[1], size)
        except InputError as error:
            problems.append(f"  {path.relative_to(folder)}: {error}")
            continue
        colour = colour or bool((image != image[0]).any())
        read.append(path)
    images = images[: len(read), : channels or (3 if colour else 1)]
    names, is_test = classes_and_splits(read)
    found = Found(unlabelled(images))
    if is_test.any():
        found = Found(unlabelled(images[~is_test]), unlabelled(images[is_test]))
    if problems:
        found.notes = [f"Skipped {len(problems)} unreadable of {len(files)} files:", *problems]
    return with_classes(found, np.concatenate([names[~is_test], names[is_test]]))


def classes_and_splits(files: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """Each file's class name and whether it is a test picture, from the folders that differ."""
    folders = [path.parent for path in files]
    shared = len(Path(os.path.commonpath(folders or [Path()])).parts)
    places = [(*folder.parts[shared:], "(no folder)", "(no folder)") for folder in folders]
    split = all(place[0].lower() in SPLIT_FOLDERS for place in places)
    is_test = [split and place[0].lower() in TEST_FOLDERS for place in places]
    return np.array([place[split] for place in places]), np.array(is_test, bool)


def sizes_of(files: list[Path]) -> set[Size]:
    sizes = set()
    for path in files:
        try:
            sizes.add(open_picture(path).size[::-1])
        except InputError:
            continue  # listed when the whole folder is read
        if len(sizes) > 1:
            break
    return sizes
