"""After the last step: what the model needs to know about where its data lies."""

from functools import partial

import torch
from torch import Tensor

from vae.analysis.anomaly import anomaly_scores, fit_signs
from vae.data.datasets import Dataset
from vae.devices import BATCH, seeded
from vae.interface import Model
from vae.models.layers import Stack
from vae.models.mixture import FittedPrior
from vae.models.posterior import Posterior
from vae.models.priors import LearnedPrior
from vae.pictures.pixels import to_pixels
from vae.training.clusters import fit_mixture

ENOUGH = 12_000  # training pictures; more change the statistics very little
HELD_OUT = 2000
PRIOR_SIZES = (10, 60, 1000)  # codes to a Gaussian


@torch.no_grad()
def calibrate(model: Model, data: Dataset, seed: int) -> None:
    if isinstance(model.prior, LearnedPrior):
        standardise(model, model.prior, encode_bytes(model, data.train.images[:ENOUGH]))
    fit_statistics(model, data, seed)


def fit_statistics(model: Model, data: Dataset, seed: int) -> None:
    """The summary, the mixture and what is usual. No weight changes."""
    train, validation = data.train[:ENOUGH], data.validation.images[:HELD_OUT]
    q = encode_bytes(model, train.images)
    model.summary.fit(q)
    # A conditional model's codes hold only style, so one mixture serves all its classes.
    labels = train.labels * (not model.architecture.conditional)
    with seeded(seed):
        fit = partial(fit_mixture, q.mean, labels=labels, classes=len(model.domain.classes))
        if isinstance(model.prior, FittedPrior):
            # A prior must cover the posteriors' spread too. Finer ones give clearer samples, so
            # take the finest that fits validation codes as well as the coarsest does.
            codes = encode_bytes(model, validation).mean
            mixtures = [fit(q.std.square(), size=size) for size in PRIOR_SIZES]
            scores = [float(mixture.log_prob(codes).mean()) for mixture in mixtures]
            mixture = next(m for m, s in zip(mixtures, scores, strict=True) if not s < scores[-1])
        else:
            mixture = fit(torch.zeros_like(q.mean), size=max(100, len(train) // 60))
    model.mixture.load_state_dict(mixture.state_dict())
    held_out = to_pixels(torch.cat([data.test.images[:HELD_OUT], validation])[:HELD_OUT])
    if model.domain.kind == "custom":
        fit_signs(model, held_out)
    model.summary.usual_scores = anomaly_scores(model, held_out).quantile(torch.linspace(0, 1, 101))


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
