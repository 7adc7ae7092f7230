"""What each objective changes, at equal settings, on dynamically binarised MNIST."""

import io
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch

import vae
from benchmarks.report import show
from vae.data.datasets import load_dataset
from vae.evaluation import evaluate
from vae.models.objectives import squared_mmd, total_correlation
from vae.pictures.pixels import to_pixels
from vae.storage.records import terms

SHARED: dict[str, Any] = {"epochs": 10, "latents": 50, "binarize": "dynamic", "device": "cpu"}
VARIANTS: list[dict[str, Any]] = [
    {"objective": "elbo"},
    {"beta": 4},
    {"free_bits": 0.5},
    {"objective": "iwae", "draws": 5},
    {"objective": "iwae", "draws": 25},
    {"objective": "dreg", "draws": 5},
    {"objective": "tc", "beta": 4},
    {"beta": 0.1},
    {"objective": "mmd", "beta": 0.1},
]


def run(data_dir: Path) -> None:
    test = load_dataset("mnist", data_dir).test.images
    test = test[torch.randperm(len(test), generator=torch.Generator().manual_seed(0))]
    for flags in VARIANTS:
        with tempfile.TemporaryDirectory() as out, redirect_stdout(io.StringIO()):
            model = vae.train("mnist", data_dir=data_dir, out=out, **SHARED, **flags)
        figures = evaluate(model, test[:1000], "dynamic", draws=1000)
        with model.measuring():
            step = model(to_pixels(test[:1000], "dynamic"))
            tied = total_correlation(model, step, pictures=58_000).mean()
            z = model(to_pixels(test[:5000], "dynamic")).z
            distance = squared_mmd(z, torch.randn_like(z))
        parts = terms(figures)
        show(
            " ".join(f"--{name.replace('_', '-')} {value}" for name, value in flags.items()),
            f"reconstruction {parts['reconstruction']:.1f}, KL {parts['kl']:.1f}, "
            f"NLL {figures['nll']:.1f}, {figures['active_latents']} active, "
            f"total correlation {tied:.1f}, MMD {distance:.5f}",
        )
