"""Reads own data as runs of format 1 did, faults and all, so that they can still be resumed."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from vae.config import Domain
from vae.data.files import File, paths_in
from vae.data.formats import npy_entry, npz_entries
from vae.data.found import Size, own_size
from vae.data.splits import FEWEST, Dataset, Split, has_light_background
from vae.errors import InputError
from vae.pictures.arrays import one_picture
from vae.pictures.layout import as_batch
from vae.pictures.reading import fit
from vae.pictures.shades import brightness, opaque_bytes, white_for
from vae.text import as_text, short

IMAGE_KEYS = ("x_train", "train_images", "images", "x", "data", "arr_0")
LABEL_KEYS = ("y_train", "train_labels", "labels", "y", "target", "arr_1")
TEST_FOLDERS = ("test", "testing")
SPLIT_FOLDERS = (*TEST_FOLDERS, "train", "training", "val", "valid", "validation")

Read = tuple[np.ndarray, np.ndarray, np.ndarray]  # bytes (N, C, H, W), class names, is_test


def read_format_1(path: Path, size: Size | None) -> Dataset:
    try:
        images, names, is_test = read_folder(path, size) if path.is_dir() else read_file(path, size)
        classes, labels = np.unique(names, return_inverse=True)
        if len(names) != len(images) or (~is_test).sum() < FEWEST:
            raise ValueError
    except (ValueError, KeyError, IndexError) as error:
        raise InputError(f"The pictures in {short(path)} changed since the run began.") from error
    if not 1 < len(classes) <= 200:
        classes, labels = classes[:0], labels * 0
    whole = Split(torch.from_numpy(images), torch.from_numpy(labels), torch.arange(len(images)))
    train, test = whole[torch.from_numpy(~is_test)], whole[torch.from_numpy(is_test)]
    test, train = (test, train) if len(test) else train.hold_out()
    validation, train = train.hold_out()
    light = has_light_background(train.images)
    domain = Domain(images.shape[1:], "custom", tuple(map(as_text, classes)), light)
    return Dataset("custom", domain, train, validation, test, by_position=True)


def read_folder(folder: Path, size: Size | None) -> Read:
    files, sizes, pictures = paths_in(folder, []), set(), {}
    for file in files[:: max(1, len(files) // 50)]:
        with suppress(InputError):
            sizes.add(one_picture(file).shape[:2])
    size = size or own_size(sizes)
    for file in files:
        with suppress(InputError):
            values = one_picture(file)
            white = white_for(brightness(values), None)
            pictures[file] = fit(opaque_bytes(values, white, None), 3, size)
    images = np.stack(list(pictures.values()))
    shared = len(Path(os.path.commonpath([file.parent for file in pictures])).parts)
    places = [(*file.parent.parts[shared:], "(no folder)", "(no folder)") for file in pictures]
    split = all(place[0].lower() in SPLIT_FOLDERS for place in places)
    is_test = np.array([split and place[0].lower() in TEST_FOLDERS for place in places])
    channels = 3 if (images != images[:, :1]).any() else 1
    return images[:, :channels], np.array([place[split] for place in places]), is_test


def read_file(path: Path, size: Size | None) -> Read:
    file = File.at(path)
    entries = {"x": npy_entry(file)} if path.suffix == ".npy" else npz_entries(file)
    arrays = {name.lower(): entry.load() for name, entry in entries.items()}
    stacks = [name for name, array in arrays.items() if array.ndim > 1]
    key = [*(key for key in IMAGE_KEYS if key in arrays), *stacks][0]
    keys = [name for name in dict.fromkeys([key, key.replace("train", "test")]) if name in arrays]
    parts = [as_bytes(as_batch(arrays[name], name), size) for name in keys]
    is_test = np.arange(sum(map(len, parts))) >= len(parts[0])
    names = np.zeros((len(is_test), 1))
    if label := next((key for key in LABEL_KEYS if key in arrays), None):
        keys = [label, label.replace("train", "test")][: len(parts)]
        names = np.concatenate([arrays[key] for key in keys]).reshape(len(is_test), -1)
    names = names.argmax(1) if names.shape[1] > 1 else names[:, 0]
    is_whole = names.dtype.kind == "f" and (names == names.round()).all()
    return np.concatenate(parts), names.astype(int) if is_whole else names, is_test


def as_bytes(array: np.ndarray, size: Size | None) -> np.ndarray:
    high, channels = array.max(), min(3, array.shape[3])
    white = 65535 if array.dtype == np.uint16 and high > 255 else 255 if high > 1.001 else 1
    size = size or own_size({array.shape[1:3]})
    pictures = ((values * np.float32(255 / white)).round().astype(np.uint8) for values in array)
    return np.stack([fit(opaque_bytes(pixels, 255, None), channels, size) for pixels in pictures])
