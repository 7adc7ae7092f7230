"""How a run reports on itself: a row and a line for each epoch, and a progress bar."""

import time
from contextlib import suppress
from typing import Any

import torch
from tqdm import tqdm

from vae.files import csv_text, write_atomically
from vae.training.run import Run, write_json


def loss_columns(measured: dict[str, Any]) -> dict[str, float]:
    return {
        k: measured[k] for k in ("reconstruction", "kl", "negative_elbo", "mse") if k in measured
    }


def epoch_row(
    epoch: int, losses: torch.Tensor, validation: dict[str, Any], seconds: float
) -> dict[str, float]:
    first, kl = losses.mean(0).tolist()
    training = {"reconstruction": first, "kl": kl, "negative_elbo": first + kl, "mse": first}
    columns = loss_columns(validation)
    return {
        "epoch": epoch,
        **{f"train_{name}": training[name] for name in columns},
        **{f"validation_{name}": value for name, value in columns.items()},
        "active_latents": validation["active_latents"],
        "seconds": seconds,
    }


def epoch_line(row: dict[str, float], epochs: int) -> str:
    if "train_mse" in row:
        losses = "MSE: train {train_mse:.4f}, validation {validation_mse:.4f}"
    else:
        losses = (
            "-ELBO: train {train_negative_elbo:.1f}, validation {validation_negative_elbo:.1f} "
            "= reconstruction {validation_reconstruction:.1f} + KL {validation_kl:.1f}"
        )
    return f"Epoch {row['epoch']}/{epochs}  {losses.format(**row)}; {row['active_latents']} active"


def write_metrics(run: Run, history: list[dict[str, float]]) -> None:
    write_atomically(run.metrics, csv_text([history[0], *(r.values() for r in history)]).encode())


class Progress(tqdm):  # type: ignore[type-arg]
    """The terminal's bar, repeated in a file for the Train page."""

    def __init__(self, run: Run, done: int, total: int) -> None:
        super().__init__(total=total, initial=done, unit=" pictures", unit_scale=True, leave=False)
        self.run, self.size, self.written = run, total, 0.0

    def advance(self, pictures: int) -> None:
        self.update(pictures)
        rate = self.format_dict["rate"]
        if rate and time.monotonic() > self.written + 0.5:
            self.written = time.monotonic()
            report = {"fraction": self.n / self.size, "seconds_left": (self.size - self.n) / rate}
            with suppress(PermissionError):  # Windows will not replace a file that is being read
                write_json(self.run.progress, report)
