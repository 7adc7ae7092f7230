"""How faithful reconstructions are, beside the mean picture and principal components."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from vae.analysis.classes import read_labels
from vae.devices import BATCH
from vae.models.model import VAE
from vae.pictures.pixels import to_pixels
from vae.storage.records import Fidelity

FITTED, MEASURED = 4000, 2000  # pictures; more change the figures by under a tenth of a decibel


def psnr(x: Tensor, reconstruction: Tensor) -> float:
    """In dB, from the mean squared error over all pixels. Each 3 dB halves that error."""
    return -10 * math.log10(max(float((x - reconstruction).square().mean()), 1e-10))


def reconstructions(model: VAE, x: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """A batch at a time: the pictures, their posterior means, and what those decode to."""
    for part in x.split(BATCH):
        mean = model.posterior(part).mean
        yield part, mean, model.logits(mean, read_labels(model, part, mean)).sigmoid()


def model_psnr(model: VAE, images: Tensor) -> float:
    """Of decoding the posterior mean, for `images` as bytes."""
    x = to_pixels(images.to(model.device))
    with model.measuring():
        return psnr(x, torch.cat([image for *_, image in reconstructions(model, x)]))


def principal_axes(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Up to `count` axes of centred rows, (pixels, count), and the variance along each."""
    count = max(1, min(count, len(rows) - 1, rows.shape[1]))
    _, lengths, axes = torch.svd_lowrank(rows, min(count + 16, *rows.shape))
    return axes[:, :count], lengths[:count].square() / len(rows)


def measure(model: VAE, train: Tensor, held_out: Tensor) -> Fidelity:
    rows, x = to_pixels(train[:FITTED]).flatten(1), to_pixels(held_out[:MEASURED]).flatten(1)
    mean = rows.mean(0)
    with model.measuring():
        axes, _ = principal_axes(rows.sub_(mean), model.latents)
    return Fidelity(
        pictures=len(x),
        model=model_psnr(model, held_out[:MEASURED]),
        mean_picture=psnr(x, mean),
        pca=psnr(x, (mean + (x - mean) @ axes @ axes.T).clamp(0, 1)),
        components=axes.shape[1],
        on_training=model_psnr(model, train[:500]),
    )
