"""The data sets that go by name. They never change, so they are split by position."""

from pathlib import Path

import numpy as np
import torch

from vae.config import NAMED, Domain
from vae.data import mnist
from vae.data.splits import Dataset, Split

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_FILES = {"digits": SAMPLES / "mnist.npz", "fashion": SAMPLES / "fashion-mnist.npz"}
FIRST_KEYS = {"digits": (0, 100_000), "fashion": (200_000, 300_000)}  # of train and of test
KEYS = ("x_train", "y_train", "x_test", "y_test")


def read_named(name: str, data_dir: Path) -> Dataset:
    kind = NAMED[name]
    if name.endswith("-sample"):
        with np.load(SAMPLE_FILES[kind]) as file:
            arrays = [file[key] for key in KEYS]
    else:
        arrays = mnist.read(name, data_dir)
    train, test = (
        Split(
            torch.from_numpy(x)[:, None], torch.from_numpy(y).long(), first + torch.arange(len(x))
        )
        for x, y, first in zip(arrays[::2], arrays[1::2], FIRST_KEYS[kind], strict=True)
    )
    validation, train = train.hold_out()
    classes = mnist.FASHION_CLASSES if kind == "fashion" else tuple("0123456789")
    domain = Domain((1, 28, 28), kind, classes)
    return Dataset(name, domain, train, validation, test, by_position=True)
