"""Small data sets for the tests of vae.data."""

import hashlib
import struct

import numpy as np
import torch
from PIL import Image


def noise(*shape, seed=0):
    """Bytes that no version of NumPy can change."""
    content = hashlib.shake_128(str(seed).encode()).digest(int(np.prod(shape)))
    return np.frombuffer(content, np.uint8).reshape(shape).copy()


PIXELS = noise(40, 8, 8)


def write(root, places, count=12, shape=(8, 8)):
    """Different pictures in each folder. A place that ends in .png is one file."""
    for place in places.split():
        names = [place] if place.endswith(".png") else [f"{place}/{i}.png" for i in range(count)]
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(noise(*shape, seed=name)).save(root / name)
    return root


def save_each(folder, pictures, suffix="png"):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{i}.{suffix}" for i in range(len(pictures))]
    for path, pixels in zip(paths, pictures, strict=True):
        Image.fromarray(pixels).save(path)
    return paths


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def rows(images):
    return sorted(torch.as_tensor(images).flatten(1).tolist())


def everything(data):
    return torch.cat([split.images for split in data.splits])


def same(a, b):
    keys = all(torch.equal(x.keys, y.keys) for x, y in zip(a.splits, b.splits, strict=True))
    return keys and a.fingerprint() == b.fingerprint() and a.domain.classes == b.domain.classes


def notes(data):
    return "\n".join(data.notes)
