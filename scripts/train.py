"""Trains a model; the same as `vae train`. Start with `python scripts/train.py --help`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # works without installing

from vae.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
