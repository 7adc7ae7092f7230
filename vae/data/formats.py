"""Opens NumPy and idx files. Pickles are never opened."""

import gzip
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from tokenize import TokenError
from typing import IO, cast

import numpy as np
from numpy.lib import format as npy

from vae.data.files import File
from vae.data.found import require_memory
from vae.errors import InputError
from vae.text import short

DAMAGE = (ValueError, EOFError, KeyError, RuntimeError, gzip.BadGzipFile, zipfile.BadZipFile)
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
ADVICE = "Save fewer or smaller pictures, as bytes."


@dataclass
class Entry:
    """An array that is read only if it is needed."""

    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    pickled: bool = False


@contextmanager
def reading(file: File) -> Iterator[IO[bytes]]:
    """Unpacks .gz, and turns every sign of damage into one message."""
    try:
        with file.open() as opened:
            is_packed = file.name.lower().endswith(".gz")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=opened, mode="rb")) if is_packed else opened
    except InputError:
        raise
    except (*DAMAGE, zlib.error, SyntaxError, TokenError) as error:
        raise InputError(
            f"{short(file)} is cut short, damaged, encrypted or not what its name says. "
            "Files of pickled objects are never opened."
        ) from error


def npy_entry(file: File) -> Entry:
    with reading(file) as opened:
        is_first = npy.read_magic(opened) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read_header(opened)

    def load() -> np.ndarray:
        with reading(file) as opened:
            if file.on_disk and not isinstance(opened, gzip.GzipFile):
                return np.asarray(np.load(file.on_disk, mmap_mode="r"))
            require_memory(math.prod(shape) * dtype.itemsize, ADVICE)
            return npy.read_array(opened)

    return Entry(shape, load, dtype.hasobject)


def npz_entries(file: File) -> dict[str, Entry]:
    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with reading(file) as opened, zipfile.ZipFile(opened).open(name) as inside:
            yield inside

    with reading(file) as opened:
        names = [name for name in zipfile.ZipFile(opened).namelist() if name.endswith(".npy")]
    inside = {name[:-4]: File((file.name,), name, partial(member, name)) for name in names}
    return {name: npy_entry(array) for name, array in inside.items()}


def idx_entry(file: File) -> Entry:
    """Two zeros, the number type, the number of axes, each axis's length, and then the values."""
    with reading(file) as opened:
        zeros, kind, axes = np.frombuffer(opened.read(4), ">u2,u1,u1").item()
        dtype = np.dtype(IDX_TYPES[zeros + kind])
        shape = tuple(np.frombuffer(opened.read(4 * axes), ">u4", axes).tolist())

    def load() -> np.ndarray:
        require_memory(size := math.prod(shape) * dtype.itemsize, ADVICE)
        with reading(file) as opened:
            opened.read(4 + 4 * axes)
            return np.frombuffer(opened.read(size + 1), dtype).reshape(shape)

    return Entry(shape, load)
