"""Rebuilds the bundled samples: `python scripts/make_samples.py DATA_DIR`."""

import sys
from pathlib import Path

import numpy as np

from vae.data import mnist
from vae.data.named import SAMPLES

# The first pictures of each official split, so that test pictures stay test pictures.
for name, train, test in (("mnist", 9000, 3000), ("fashion-mnist", 1000, 2000)):
    x_train, y_train, x_test, y_test = mnist.read(name, Path(sys.argv[1]))
    np.savez_compressed(
        SAMPLES / f"{name}.npz",
        x_train=x_train[:train],
        y_train=y_train[:train],
        x_test=x_test[:test],
        y_test=y_test[:test],
    )
