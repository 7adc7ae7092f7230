"""After the last step, ours or a wrapped model's: where its data lies, and its test figures."""

import zlib
from functools import partial

import torch
from torch import Tensor

from vae.analysis import fidelity
from vae.analysis.anomaly import anomaly_scores, fit_features
from vae.config import Binarization
from vae.data.datasets import Dataset
from vae.devices import BATCH, seeded
from vae.evaluation import Score, evaluate, one_draw
from vae.interface import Model
from vae.models.latents import Posterior
from vae.models.layers import Stack
from vae.models.mixture import FittedPrior
from vae.models.priors import LearnedPrior
from vae.pictures.pixels import to_pixels
from vae.storage.records import Fidelity, Figures
from vae.training.gmm import fit_mixture

ENOUGH = 12_000  # training pictures; more change the statistics very little
HELD_OUT, TESTED = 2000, 10_000
PRIOR_SIZES = (10, 60, 1000)  # codes to a Gaussian


@torch.no_grad()
def finish(
    model: Model,
    data: Dataset,
    seed: int = 0,
    binarize: Binarization = "none",
    score: Score = one_draw,
) -> tuple[Figures, Fidelity]:
    """Fits the model's statistics, and measures it on the test split."""
    if isinstance(model.prior, LearnedPrior):
        standardise(model, model.prior, encode_bytes(model, data.train.images[:ENOUGH]))
    fit_statistics(model, data, seed)
    held_out = data.test.images[:TESTED]
    test = evaluate(model, held_out, binarize, score=score)
    # The loss depends on beta and the like, so it would invite wrong comparisons.
    test.pop("loss", None)  # type: ignore[typeddict-item]
    checksum = zlib.crc32(data.test.images.contiguous().numpy().data)
    model.record.update({"dataset": data.name, "test_data": checksum, "test": test})
    model.examples = data.examples
    return test, fidelity.measure(model, data.train.images, held_out)


def fit_statistics(model: Model, data: Dataset, seed: int) -> None:
    """The summary, the mixture and what is usual. No weight changes."""
    train, validation = data.train[:ENOUGH], data.validation.images[:HELD_OUT]
    q = encode_bytes(model, train.images)
    model.summary.fit(q.mean, model.latent_kind.information(q))
    # A conditional model's codes hold only style, so one mixture serves all its classes.
    labels = train.labels * (not model.decoder_classes)
    with seeded(seed):
        fit = partial(fit_mixture, q.mean, labels=labels, classes=len(model.domain.classes))
        if isinstance(model.prior, FittedPrior):
            # A prior must cover the posteriors' variance too. Finer ones give clearer samples, so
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
        fit_features(model, held_out)
    model.summary.usual_scores = anomaly_scores(model, held_out).quantile(torch.linspace(0, 1, 101))


def encode_bytes(model: Model, images: Tensor) -> Posterior:
    return Posterior.join(model.posterior(to_pixels(part)) for part in images.split(BATCH))


def standardise(model: Model, prior: LearnedPrior, q: Posterior) -> None:
    """Gives each latent mean 0 and variance 1, leaving reconstructions and the ELBO as they are.

    A learned prior follows the codes to any scale, but N(0, I) samples, spherical paths and the
    count of active latents all assume this one. Networks that are not ours keep their own scale.
    """
    if isinstance(model.encoder, Stack) and isinstance(model.decoder, Stack):
        centre, std = q.mean.mean(0), (q.mean.var(0) + q.std.square().mean(0)).sqrt()
        model.latent_kind.standardise(model.encoder.linear[-1], centre, std)
        first = model.decoder.linear[0]
        of_code = first.weight[:, : model.latents]  # the class, if it takes one, comes after
        first.bias.add_(of_code @ centre)
        of_code.mul_(std)
        prior.standardise(centre, std)
