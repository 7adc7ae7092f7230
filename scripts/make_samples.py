"""Rebuilds the bundled samples: `python scripts/make_samples.py DATA_DIR`."""

import sys
from pathlib import Path

import numpy as np

from vae.data import mnist
from vae.data.datasets import SAMPLES

# The first pictures of each official split, so that test pictures stay test pictures.
for name, train, test in (("mnist", 9000, 3000), ("fashion-mnist", 1000, 2000)):
    found = mnist.read(name, Path(sys.argv[1]))
    assert found.test
    np.savez_compressed(
        SAMPLES / f"{name}.npz",
        x_train=found.train[0][:train, 0],
        y_train=found.train[1][:train],
        x_test=found.test[0][:test, 0],
        y_test=found.test[1][:test],
    )
