"""The pictures in the folder of a run, and of a sweep."""

import io
from itertools import cycle
from pathlib import Path

from PIL import Image
from torch import Tensor

from vae import sheets
from vae.analysis.figures import RUN_COLOURS, as_png, plot_curves
from vae.analysis.latent_map import LatentMap
from vae.data.datasets import Dataset
from vae.interface import Model
from vae.pictures.pixels import to_pixels
from vae.storage.files import write_atomically
from vae.storage.records import Row, terms
from vae.training.film import Film
from vae.training.held_out import scoring_data
from vae.training.run import Run

MAX_FRAMES = 200


def write_sheet(run: Run, model: Model, data: Dataset, name: str) -> None:
    x = to_pixels(data.validation.images[:24])
    with model.measuring():
        sheet = sheets.pairs(x, model.reconstruct(x).cpu(), across=6)
    run.reconstructions.mkdir(exist_ok=True)
    write_atomically(run.reconstructions / f"{name}.png", sheets.png(sheet))


def write_pictures(run: Run, model: Model, data: Dataset) -> None:
    x = to_pixels(data.test.images[:32])
    pictures = {"comparison": sheets.pairs(x, model.reconstruct(x))}
    for source in model.sources:
        name = "samples" if model.distribution(source) is model.mixture else f"samples-{source}"
        pictures[name] = sheets.grid(model.sample(64, seed=0, source=source), scale=3, gap=1)
    if model.latents == 2:
        shown = data.examples
        plane = LatentMap.fit(model.encode(to_pixels(shown.images)), shown.labels)
        pictures["plane"] = sheets.grid(model.decode(plane.grid(), shown.labels[:1]), scale=2)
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
    plot_curves(by_epoch, [history], "loss")
    by_epoch.legend(frameon=False, loc="upper right")
    by_epoch.set(title="By epoch", ylabel="Loss")
    stride = 1 + len(losses) // 2000
    by_step.plot(
        range(1, len(losses) + 1, stride), losses[::stride], color=RUN_COLOURS[0], linewidth=0.6
    )
    by_step.set(title="By step, on training batches", xlabel="Step")
    # The first steps are far above the rest, and would flatten the curve.
    low, high = float(losses.min()), float(losses[len(losses) // 50 :].max())
    by_step.set_ylim(low - 0.03 * (high - low), high + 1e-6)
    by_step.spines[["top", "right"]].set_visible(False)
    write_atomically(run.folder / "loss.png", as_png(figure))


def write_comparison(path: Path, runs: list[Run]) -> None:
    """A sweep: rate against distortion, validation PSNR, and reconstructions and samples."""
    from matplotlib.figure import Figure

    models = [Model.load(run.model) for run in runs]
    x = to_pixels(scoring_data(models[0], runs[0], None, None).test.images[:10])
    figure = Figure(figsize=(11, 4.3 + 0.62 * len(runs)), dpi=100, layout="constrained")
    halves = figure.add_gridspec(2, height_ratios=[3.4, 0.9 + 0.62 * len(runs)])
    above, below = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    (trade, curves), rows = above.subplots(1, 2), below.subplots(1 + len(runs), 2)
    pictures: list[tuple[str, Tensor, Tensor | None]] = [("Test pictures", x, None)]
    for model, colour in zip(models, cycle(RUN_COLOURS)):
        test = model.record["test"]
        assert test
        place = terms(test).get("kl", 0), terms(test)[model.likelihood.term]
        trade.plot(*place, "o", markersize=9, color=colour, label=model.name)
        samples = model.sample(10, seed=0, source=model.sources[0])
        label = f"{model.name}\n{test['active_latents']} active"
        pictures.append((label, model.reconstruct(x), samples))
    trade.set(title="On the test split", xlabel="KL (rate), nats", ylabel="Reconstruction loss")
    trade.legend(frameon=False, ncols=1 + len(runs) // 9)
    plot_curves(curves, [run.read_metrics() for run in runs], "psnr")
    curves.set(title="On the validation split", ylabel="PSNR, dB")
    for (label, *images), axes in zip(pictures, rows, strict=True):
        for batch, cell in zip(images, axes, strict=True):
            cell.set(xticks=[], yticks=[], frame_on=False)
            if batch is not None:
                cell.imshow(sheets.grid(batch, len(batch)).convert("RGB"), interpolation="nearest")
        axes[0].set_ylabel(label, rotation=0, ha="right", va="center")
    rows[0, 0].set_title("Reconstructions")
    rows[0, 1].set_title("Samples from each prior", y=0)
    write_atomically(path, as_png(figure))
