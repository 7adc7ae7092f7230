"""The pictures in a run's folder."""

import io

from PIL import Image
from torch import Tensor

from vae import sheets
from vae.analysis.latent_map import LatentMap
from vae.config import SOFTWARE
from vae.data.datasets import Dataset
from vae.evaluation import measuring
from vae.files import write_atomically
from vae.interface import Model
from vae.pictures.pixels import to_pixels
from vae.records import Row
from vae.training.recorder import Film
from vae.training.run import Run

MAX_FRAMES = 200
BLUE, ORANGE = "#0072B2", "#D55E00"


def write_sheet(run: Run, model: Model, data: Dataset, name: str) -> None:
    x = to_pixels(data.validation.images[:24])
    with measuring(model):
        sheet = sheets.pairs(x, model.reconstruct(x).cpu(), across=6)
    run.reconstructions.mkdir(exist_ok=True)
    write_atomically(run.reconstructions / f"{name}.png", sheets.png(sheet))


def write_pictures(run: Run, model: Model, data: Dataset) -> None:
    x = to_pixels(data.test.images[:32])
    pictures = {
        "comparison": sheets.pairs(x, model.reconstruct(x)),
        "samples": sheets.grid(model.sample(64, seed=0), scale=3, gap=1),
    }
    if model.variational:
        prior = model.sample(64, seed=0, source="prior")
        pictures["samples-prior"] = sheets.grid(prior, scale=3, gap=1)
    if model.latents == 2:
        shown = data.examples
        plane = LatentMap.fit(model.encode(to_pixels(shown.images)), shown.labels)
        pictures["plane"] = sheets.grid(model.given(shown.labels[:1]).decode(plane.grid()), scale=2)
    for name, picture in pictures.items():
        write_atomically(run.folder / f"{name}.png", sheets.png(picture))
    if run.film.exists():
        write_atomically(run.folder / "latents.gif", Film.read(run.film).gif())
    paths = run.sheets()
    paths = paths[:: -(1 + len(paths) // MAX_FRAMES)][::-1]
    frames: list[Image.Image] = [Image.open(io.BytesIO(path.read_bytes())) for path in paths]
    if frames:
        duration = max(60, min(500, 6000 // len(frames)))
        write_atomically(run.folder / "reconstructions.gif", sheets.gif(frames, duration))


def write_curves(run: Run, history: list[Row], losses: Tensor) -> None:
    """The loss by epoch and by step."""
    from matplotlib.figure import Figure  # here, so that bad data is refused without this wait

    figure = Figure(figsize=(10, 3.8), dpi=100)
    figure.subplots_adjust(0.08, 0.14, 0.98, 0.91, wspace=0.16)
    by_epoch, by_step = figure.subplots(1, 2)
    epochs = [row["epoch"] for row in history]
    for split, style, colour in (("train", ".-", BLUE), ("validation", ".--", ORANGE)):
        values = [row[f"{split}_loss"] for row in history]
        by_epoch.plot(epochs, values, style, color=colour, label=split)
    by_epoch.legend(frameon=False, loc="upper right")
    by_epoch.locator_params(axis="x", integer=True)
    by_epoch.set(title="By epoch", xlabel="Epoch", ylabel="Loss")
    stride = 1 + len(losses) // 2000
    by_step.plot(range(1, len(losses) + 1, stride), losses[::stride], color=BLUE, linewidth=0.6)
    by_step.set(title="By step, on training batches", xlabel="Step")
    # The first steps are far above the rest, and would flatten the curve.
    low, high = float(losses.min()), float(losses[len(losses) // 50 :].max())
    by_step.set_ylim(low - 0.03 * (high - low), high + 1e-6)
    for axes in (by_epoch, by_step):
        axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(
        file, format="png", metadata={"Software": SOFTWARE}, pil_kwargs={"compress_level": 1}
    )
    write_atomically(run.folder / "loss.png", file.getvalue())
