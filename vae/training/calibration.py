"""After the last step: what the model needs to know about where its data lies."""

import torch
from torch import Tensor

from vae.analysis.anomaly import anomaly_scores
from vae.data.datasets import Dataset
from vae.devices import BATCH
from vae.interface import Model
from vae.models.layers import Stack
from vae.models.posterior import Posterior
from vae.models.priors import LearnedPrior
from vae.pictures.pixels import to_pixels

ENOUGH = 20_000  # training pictures; more change the statistics very little


@torch.no_grad()
def calibrate(model: Model, data: Dataset, seed: int) -> None:
    train = data.train[:ENOUGH]
    if isinstance(model.prior, LearnedPrior):
        standardise(model, model.prior, encode_bytes(model, train.images))
    q = encode_bytes(model, train.images)
    model.summary.fit(q)
    model.mixture.fit(q.mean, train.labels, torch.Generator().manual_seed(seed))
    scores = anomaly_scores(model, to_pixels(data.test.images[:2000]))
    model.summary.usual_scores = scores.quantile(torch.linspace(0, 1, 101))


def encode_bytes(model: Model, images: Tensor) -> Posterior:
    return Posterior.join(model.posterior(to_pixels(part)) for part in images.split(BATCH))


def standardise(model: Model, prior: LearnedPrior, q: Posterior) -> None:
    """Gives each latent mean 0 and variance 1, leaving reconstructions and the ELBO as they are.

    A learned prior follows the codes to any scale, but N(0, I) samples, spherical paths and the
    count of active latents all assume this one. Networks that are not ours keep their own scale.
    """
    if isinstance(model.encoder, Stack) and isinstance(model.decoder, Stack):
        centre, spread = q.mean.mean(0), (q.mean.var(0) + q.std.square().mean(0)).sqrt()
        model.encoder.standardise_output(centre, spread)
        model.decoder.standardise_input(centre, spread)
        prior.standardise(centre, spread)
