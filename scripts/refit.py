"""Fits a bundled model's mixture and statistics again, and leaves its weights as they are.

python -m scripts.refit NAME DATA_DIR
"""

import sys
from pathlib import Path

import vae
from vae import checkpoint
from vae.data.datasets import load_dataset
from vae.training.calibration import fit_statistics

name, data_dir = sys.argv[1:]
model = vae.load(name)
data = load_dataset(model.record["dataset"], Path(data_dir), like=model.domain)
fit_statistics(model, data, model.record["recipe"]["seed"])
model.save(checkpoint.bundled()[name])
