"""After the last epoch: what the model needs to know about where its data lies."""

import torch
from torch import Tensor, nn

from vae.analysis.anomaly import anomaly_scores
from vae.data.datasets import Dataset
from vae.models.model import BATCH, VAE
from vae.models.priors import LearnedPrior
from vae.pictures.pixels import to_pixels

ENOUGH = 20_000  # training pictures; more change the statistics very little


@torch.no_grad()
def calibrate(model: VAE, data: Dataset, seed: int) -> None:
    train = data.train[:ENOUGH]
    if isinstance(model.prior, LearnedPrior):
        standardise(model, *encode_bytes(model, train.images))
    mean, log_var = encode_bytes(model, train.images)
    model.summary.fit(mean, log_var)
    model.mixture.fit(mean, train.labels, torch.Generator().manual_seed(seed))
    scores = anomaly_scores(model, to_pixels(data.test.images[:2000]))
    model.summary.usual_scores = scores.quantile(torch.linspace(0, 1, 101))


def encode_bytes(model: VAE, images: Tensor) -> tuple[Tensor, Tensor | None]:
    return model.posteriors(map(to_pixels, images.split(BATCH)))


def standardise(model: VAE, mean: Tensor, log_var: Tensor | None) -> None:
    """Gives each latent mean 0 and variance 1, leaving reconstructions and the ELBO as they are.

    A learned prior follows the codes to any scale, but N(0, I) samples, spherical paths and the
    count of active latents all assume this one.
    """
    head, first = model.encoder[-1], model.decoder[0]
    assert isinstance(head, nn.Linear) and isinstance(first, nn.Linear)
    assert isinstance(model.prior, LearnedPrior) and log_var is not None
    centre, spread = mean.mean(0), (mean.var(0) + log_var.exp().mean(0)).sqrt()
    mean_bias, log_var_bias = head.bias.chunk(2)
    mean_bias.sub_(centre).div_(spread)
    log_var_bias.sub_(2 * spread.log())
    head.weight[: model.latents].div_(spread[:, None])
    first.bias.copy_(first(centre))
    first.weight.mul_(spread)
    model.prior.standardise(centre, spread)
