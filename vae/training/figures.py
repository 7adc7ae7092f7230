"""The pictures in a run's folder."""

import io

import torch
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.analysis.latent_map import LatentMap
from vae.data.datasets import Dataset
from vae.files import write_atomically
from vae.models.model import VAE
from vae.pictures.pixels import to_pixels
from vae.training.run import Run

MAX_FRAMES = 200


@torch.no_grad()
def write_epoch(run: Run, model: VAE, data: Dataset, epoch: int) -> None:
    x = to_pixels(data.validation.images[:24])
    sheet = sheets.pairs(x, model.reconstruct(x).cpu(), across=6)
    write_atomically(run.epoch_picture(epoch), sheets.png(sheet))


def write_final(
    run: Run, model: VAE, data: Dataset, history: list[dict[str, float]], steps: Tensor
) -> None:
    x = to_pixels(data.test.images[:32])
    pictures = {
        "comparison": sheets.pairs(x, model.reconstruct(x)),
        "samples": sheets.grid(model.sample(64, seed=0), scale=3, gap=1),
    }
    if model.architecture.variational:
        prior = model.sample(64, seed=0, source="prior")
        pictures["samples-prior"] = sheets.grid(prior, scale=3, gap=1)
    if model.latents == 2:
        shown = data.train[:2000]
        plane = LatentMap.fit(*model.encode(to_pixels(shown.images)), shown.labels)
        pictures["plane"] = sheets.grid(model.decode(plane.grid()), scale=2)
    for name, picture in pictures.items():
        write_atomically(run.folder / f"{name}.png", sheets.png(picture))
    paths = sorted(run.epoch_picture(1).parent.glob("epoch-*.png"), key=lambda p: int(p.stem[6:]))
    paths = paths[:: -(1 + len(paths) // MAX_FRAMES)][::-1]
    frames: list[Image.Image] = [Image.open(io.BytesIO(path.read_bytes())) for path in paths]
    if frames:
        duration = max(60, min(500, 6000 // len(frames)))
        write_atomically(run.folder / "reconstructions.gif", sheets.gif(frames, duration))
    write_atomically(run.folder / "loss.png", loss_plot(history, steps))


def loss_plot(history: list[dict[str, float]], steps: Tensor) -> bytes:
    from matplotlib.figure import Figure  # here, so that bad data is refused without this wait

    variational = "train_kl" in history[0]
    key = "negative_elbo" if variational else "mse"
    figure = Figure(figsize=(10, 3.8), dpi=100)
    figure.subplots_adjust(0.08, 0.14, 0.98, 0.91, wspace=0.16)
    by_epoch, by_step = figure.subplots(1, 2)
    epochs = [row["epoch"] for row in history]
    for split, style, colour in (("train", ".-", "#0072B2"), ("validation", ".--", "#D55E00")):
        losses = [row[f"{split}_{key}"] for row in history]
        by_epoch.plot(epochs, losses, style, color=colour, label=split)
    by_epoch.legend(frameon=False, loc="upper right")
    by_epoch.locator_params(axis="x", integer=True)
    unit = "Negative ELBO, nats per image" if variational else "Mean squared error"
    by_epoch.set(title="By epoch", xlabel="Epoch", ylabel=unit)
    stride = 1 + len(steps) // 2000
    losses_by_step = steps.sum(1)[::stride].numpy()
    by_step.plot(range(1, len(steps) + 1, stride), losses_by_step, color="#0072B2", linewidth=0.6)
    by_step.set(title="By step, on training batches", xlabel="Step")
    # The first steps are far above the rest, and would flatten the curve.
    by_step.set_ylim(
        0.97 * losses_by_step.min(), min(losses_by_step.max(), 2.5 * losses[-1]) * 1.03
    )
    for axes in (by_epoch, by_step):
        axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})
    return file.getvalue()
