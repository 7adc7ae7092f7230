"""Reads pictures from a NumPy file."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from vae.data.found import Found, Size, own_size, require_memory, unlabelled, with_classes
from vae.errors import InputError
from vae.pictures.reading import fit, open_picture

IMAGE_KEYS = ("x_train", "train_images", "images", "x", "data", "arr_0")
LABEL_KEYS = ("y_train", "train_labels", "labels", "y", "target", "arr_1")


def read_numpy(path: Path, size: Size | None, channels: int | None) -> Found:
    arrays = read_arrays(path)
    key = next((key for key in IMAGE_KEYS if key in arrays), None)
    stacks = [name for name, array in arrays.items() if array.ndim > 1]
    if key is None and len(stacks) != 1:
        raise InputError(
            f"{path.name} holds {', '.join(arrays) or 'nothing'}; it is not clear which are the "
            "pictures. Name them x_train, and their labels y_train."
        )
    key = key or stacks[0]
    label_key = next((name for name in LABEL_KEYS if name in arrays), None)
    has_test = "train" in key and key.replace("train", "test") in arrays
    keys = [key, key.replace("train", "test")][: 1 + has_test]
    images = [as_images(arrays[name], f"{name} in {path.name}", size, channels) for name in keys]
    if images[0].shape[1:] != images[-1].shape[1:]:
        raise InputError(f"The training and test pictures in {path.name} differ in shape.")
    found = Found(unlabelled(images[0]), unlabelled(images[1]) if has_test else None)
    if label_key is None:
        return found
    labels = [arrays.get(label_key), arrays.get(label_key.replace("train", "test"))]
    names = [as_names(given, len(part), path) for part, given in zip(images, labels, strict=False)]
    return with_classes(found, np.concatenate(names))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            return {"images": loaded}
        with loaded:
            unpacked = sum(member.file_size for member in loaded.zip.infolist())
            require_memory(unpacked, "Save fewer or smaller pictures, as bytes.")
            return {name.lower(): np.asarray(loaded[name]) for name in loaded}
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} is not a whole .npy or .npz file of plain arrays (pickled objects are "
            "never opened). Give such a file, or a folder of pictures."
        ) from error


def as_names(labels: np.ndarray | None, count: int, path: Path) -> np.ndarray:
    if labels is None or labels.shape[:1] != (count,):
        raise InputError(f"{path.name} needs one label for each picture, or no labels at all.")
    labels = labels.reshape(count, -1)
    labels = labels.argmax(1) if labels.shape[1] > 1 else labels[:, 0]  # one-hot, or plain
    if labels.dtype.kind == "f" and (labels == labels.round()).all():
        return labels.astype(int)  # the class is "7", not "7.0"
    return labels.astype(str) if labels.dtype.kind == "S" else labels


def as_images(array: np.ndarray, name: str, size: Size | None, channels: int | None) -> np.ndarray:
    """Any usual layout and number type to bytes, (N, C, H, W)."""
    if array.ndim == 2 and math.isqrt(array.shape[1]) ** 2 == array.shape[1]:
        array = array.reshape(len(array), math.isqrt(array.shape[1]), -1)
    if array.ndim == 3:
        array = array[..., None]
    elif array.ndim == 4 and array.shape[3] not in (1, 3, 4):
        array = array.transpose(0, 2, 3, 1)
    if array.ndim != 4 or array.shape[3] not in (1, 3, 4) or array.dtype.kind not in "buif":
        raise InputError(f"{name} must be numbers shaped (N, H, W), (N, H, W, 3) or (N, 3, H, W).")
    if not array.size:
        raise InputError(f"{name} holds no pictures.")
    size = size or own_size({array.shape[1:3]})
    shape = (len(array), channels or min(array.shape[3], 3), *size)
    require_memory(math.prod(shape))
    low, high = float(array.min()), float(array.max())
    white = 65535 if array.dtype == np.uint16 and high > 255 else 255 if high > 1.001 else 1
    if not -0.001 <= low <= high <= white * 1.001:
        raise InputError(f"{name} runs from {low:g} to {high:g}. Scale it to 0-1 or 0-255.")
    images = np.empty(shape, np.uint8)
    for start in range(0, len(array), 256):
        part = (array[start : start + 256] * np.float32(255 / white)).round().astype(np.uint8)
        if part.shape[1:] == (*size, shape[1]):
            images[start : start + 256] = part.transpose(0, 3, 1, 2)
            continue
        for i, pixels in enumerate(part[..., 0] if part.shape[3] == 1 else part):
            images[start + i] = fit(open_picture(Image.fromarray(pixels)), shape[1], size)
    return images
