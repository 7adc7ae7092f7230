"""MNIST and Fashion-MNIST in torchvision's layout, checked on every read and downloaded once."""

import socket
import zlib
from http.client import HTTPException
from pathlib import Path

import numpy as np

from vae.errors import InputError

FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
# torchvision's class, and the CRC-32 of each unpacked file: it checks only the archives.
SOURCES = {
    "mnist": ("MNIST", (0xE9F4D8B3, 0xE0CB4AD2, 0x91373BDF, 0x4AB9EFF9)),
    "fashion-mnist": ("FashionMNIST", (0xB4F29F28, 0x741A4657, 0x678FE0B1, 0x80142C1F)),
}
FASHION_CLASSES = (
    *("T-shirt", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
PATIENCE = 5  # seconds of silence before a mirror counts as down


def read(name: str, data_dir: Path) -> list[np.ndarray]:
    """Training pictures (N, 28, 28) and their labels, then the same for testing."""
    title, checksums = SOURCES[name]
    arrays = []
    for file, checksum in zip(FILES, checksums, strict=True):
        path = data_dir / title / "raw" / file
        if not (
            path.is_file() and path.stat().st_size and zlib.crc32(mapped(path).data) == checksum
        ):
            download(title, path)
        # The training pictures are copied when they are split, so need not be read twice.
        content = mapped(path) if file == FILES[0] else np.fromfile(path, np.uint8)
        arrays.append(content[16:].reshape(-1, 28, 28) if "images" in file else content[8:])
    return arrays


def mapped(path: Path) -> np.ndarray:
    return np.memmap(path, np.uint8, "c")


def download(title: str, path: Path) -> None:
    """Replaces `path` from the first mirror whose archive has the right checksum."""
    from torchvision import datasets  # here, because it takes over a second to import

    source, archive = getattr(datasets, title), f"{path.name}.gz"
    md5 = dict(source.resources)[archive]
    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)  # torchvision sets none, and would wait for ever
    try:
        for mirror in source.mirrors:
            try:
                datasets.utils.download_and_extract_archive(mirror + archive, path.parent, md5=md5)
                return
            except (OSError, RuntimeError, HTTPException) as error:
                reason = error
    finally:
        socket.setdefaulttimeout(previous)
    raise InputError(
        f"{path} is {'damaged' if path.exists() else 'missing'} and could not be downloaded "
        f"({reason}). Pass --data-dir a folder that holds {title}/raw, or train offline on "
        "--dataset mnist-sample."
    )
