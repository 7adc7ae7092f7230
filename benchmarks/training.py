"""Our trainer beside each recipe written the usual way, as whole commands on all of MNIST."""

import csv
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

import vae
from benchmarks.report import Command, command, show
from vae.storage.records import terms

EPOCHS = {"dense": 10, "planar": 3, "autoencoder": 3, "conv": 3}  # on each side; the median counts


def usual(recipe: str, data_dir: Path, epochs: int) -> tuple[Command, list[float], float]:
    done = command(sys.executable, "-m", "benchmarks.usual", recipe, data_dir, epochs)
    result = json.loads(done.output)
    return done, result["epoch_seconds"], result["test_loss"]


def ours(
    data_dir: Path, *flags: object, float32: bool = False
) -> tuple[Command, list[float], float]:
    hide = "import vae.devices; vae.devices.has_bfloat16 = lambda device: False; " * float32
    start = (sys.executable, "-c", f"{hide}from vae.cli import main; main()", "train")
    with tempfile.TemporaryDirectory() as out:
        done = command(*start, "--device=cpu", "--data-dir", data_dir, "--out", out, *flags)
        rows = csv.DictReader(Path(out, "metrics.csv").read_text().splitlines())
        test = vae.load(out).record["test"]
        assert test
        loss = terms(test).get("negative_elbo", math.nan)
        return done, [float(row["seconds"]) for row in rows], loss


def run(data_dir: Path) -> None:
    slow, slow_epochs, loss = usual("dense", data_dir, EPOCHS["dense"])
    show(
        "usual dense recipe",
        f"{slow.seconds:.1f} s, loops {sum(slow_epochs):.1f} s, -ELBO {loss:.1f}",
    )
    for float32 in (False, True):
        done, epochs, loss = ours(data_dir, float32=float32)
        show(
            "quick" + ", float32 only" * float32,
            f"{done.seconds:.1f} s ({slow.seconds / done.seconds:.1f}x), loops {sum(epochs):.1f} s "
            f"({sum(slow_epochs) / sum(epochs):.1f}x), -ELBO {loss:.1f}, {done.megabytes} MB",
        )
    for recipe, count in EPOCHS.items():
        theirs = statistics.median(
            slow_epochs if recipe == "dense" else usual(recipe, data_dir, count)[1]
        )
        done, epochs, _ = ours(data_dir, "--preset", recipe, "--epochs", count)
        epoch = statistics.median(epochs)
        figure = (
            f"{epoch:.1f} s against {theirs:.1f} s ({theirs / epoch:.1f}x), {done.megabytes} MB"
        )
        show(f"an epoch of {recipe}", figure)
