"""What a picture looks like to a model, and how unusual it is."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.analysis import reader
from vae.devices import BATCH

if TYPE_CHECKING:
    from vae.interface import Model

DOUBT_WEIGHT = 10  # the reader's nats are few beside those of 784 pixels
FAINTEST = 1e-5  # a squared difference of under one grey level
LEAST_SPREAD = 0.1  # of a sign, so that a few similar pictures do not make all others strange


class Opinion(NamedTuple):
    chances: Tensor  # (N, classes)
    doubt: Tensor  # (N,), -log of the chance that it is of any class, if that can be told


def opinion(model: "Model", x: Tensor, mean: Tensor | None = None) -> Opinion:
    """The digit reader's for a digit model; otherwise the model's own."""
    if model.domain.kind == "digits":
        return Opinion(*reader.read(x))
    mean = model.encode(x).mean if mean is None else mean
    return Opinion(model.class_chances(x, mean), x.new_zeros(len(x)))


def score(model: "Model", x: Tensor, mean: Tensor, image: Tensor, doubt: Tensor) -> Tensor:
    """From x's code and its reconstruction; higher is stranger."""
    summary = model.summary
    if summary.whiten_signs.any():
        # Own data. A blur or a blank is cheap to describe, so too little counts like too much.
        deviation = signs(model, x, mean, image) - summary.usual_signs
        return (deviation @ summary.whiten_signs).norm(dim=1)
    # Nats to describe x: what the decoder gets wrong, and its code under the fitted mixture.
    nats = model.likelihood.excess(image, x) - model.mixture.log_prob(mean)
    return nats + DOUBT_WEIGHT * doubt


def signs(model: "Model", x: Tensor, mean: Tensor, image: Tensor) -> Tensor:
    """Nine measures of each picture, as logarithms, (N, 9)."""

    def places(values: Tensor, parts: int) -> Tensor:
        size = max(1, min(values.shape[2:]) // parts)
        return F.avg_pool2d(values.mean(1, True), size, max(1, size // 2)).flatten(1)

    def sharp_part(values: Tensor) -> Tensor:
        return values - F.avg_pool2d(values, 3, 1, 1, count_include_pad=False)

    error, detail = (x - image).square(), sharp_part(x)
    measures = [
        error.mean((1, 2, 3)),
        places(error, 8).amax(1),  # the worst place
        (mean - model.summary.centre).square().mean(1),
        x.var((2, 3), correction=0).mean(1),  # contrast
        detail.square().mean((1, 2, 3)),
        sharp_part(detail).square().mean((1, 2, 3)),  # the finest detail
        places(detail.square(), 6).amin(1),  # the flattest place
        places(x, 8).amin(1) + 0.05,  # the darkest
        1.05 - places(x, 8).amax(1),  # the brightest
    ]
    return (torch.stack(measures, 1) + FAINTEST).log()


def fit_signs(model: "Model", x: Tensor) -> None:
    """Notes what is usual in held-out pictures."""
    values = torch.cat([signs(model, *done) for done in reconstructions(model, x)])
    covariance = values.T.cov(correction=0) + LEAST_SPREAD**2 * torch.eye(values.shape[1])
    # The fewer the pictures, the less their correlations are believed.
    covariance += covariance.diag().diag() * (len(covariance) / len(x)) ** 2
    model.summary.usual_signs = values.mean(0)
    model.summary.whiten_signs = torch.linalg.inv(torch.linalg.cholesky(covariance)).T


def reconstructions(model: "Model", x: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    for part in model.checked_images(x).clamp(0, 1).split(BATCH):
        q = model.posterior(part)
        yield part, q.mean, model(part, torch.zeros_like(q.mean), q).image


def anomaly_scores(model: "Model", x: Tensor) -> Tensor:
    """(N,); higher is stranger."""
    return torch.cat(
        [
            score(model, part, mean, image, opinion(model, part, mean).doubt)
            for part, mean, image in reconstructions(model, x)
        ]
    )


def percentile(model: "Model", scores: Tensor) -> Tensor:
    """The percentage of the model's held-out pictures that are more ordinary than each score."""
    return torch.searchsorted(model.summary.usual_scores[1:], scores)
