"""How unusual a picture is to a model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.devices import BATCH

if TYPE_CHECKING:
    from vae.interface import Model

FAINTEST = 1e-5  # a squared difference of under one grey level
LEAST_SPREAD = 0.1  # of a sign, so that a few similar pictures do not make all others strange


def score_of_pass(model: "Model", x: Tensor, mean: Tensor, logits: Tensor) -> Tensor:
    summary = model.summary
    if summary.whiten_signs.any():
        # Own data. A blur or a blank is cheap to describe, so too little counts like too much.
        deviation = signs(model, x, mean, logits) - summary.usual_signs
        return (deviation @ summary.whiten_signs).norm(dim=1)
    # Nats to describe x: its code under the fitted mixture, then what the decoder gets wrong.
    return model.likelihood.excess(logits, x) - model.mixture.log_prob(mean)


def signs(model: "Model", x: Tensor, mean: Tensor, logits: Tensor) -> Tensor:
    """Six measures of each picture, as logarithms, (N, 6)."""

    def windows(values: Tensor, parts: int) -> Tensor:
        size = max(1, min(values.shape[2:]) // parts)
        return F.avg_pool2d(values.mean(1, True), size, max(1, size // 2)).flatten(1)

    error = (x - logits.sigmoid()).square()
    detail = (x - F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)).square()
    measures = [
        error.mean((1, 2, 3)),
        windows(error, 8).amax(1),  # the worst place
        (mean - model.summary.centre).square().mean(1),
        x.var((2, 3), correction=0).mean(1),  # contrast
        detail.mean((1, 2, 3)),
        windows(detail, 6).amin(1),  # the flattest place
    ]
    return (torch.stack(measures, 1) + FAINTEST).log()


def fit_signs(model: "Model", x: Tensor) -> None:
    """Notes what is usual in held-out pictures."""
    values = torch.cat([signs(model, *done) for done in passes(model, x)])
    covariance = values.T.cov(correction=0) + LEAST_SPREAD**2 * torch.eye(values.shape[1])
    # The fewer the pictures, the less their correlations are believed.
    covariance += covariance.diag().diag() * len(covariance) / len(x)
    model.summary.usual_signs = values.mean(0)
    model.summary.whiten_signs = torch.linalg.inv(torch.linalg.cholesky(covariance)).T


def passes(model: "Model", x: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    for part in model.checked_images(x).clamp(0, 1).split(BATCH):
        mean = model.posterior(part).mean
        yield part, mean, model.logits(mean)


def anomaly_scores(model: "Model", x: Tensor) -> Tensor:
    """(N,); higher is stranger."""
    return torch.cat([score_of_pass(model, *done) for done in passes(model, x)])


def percentile(model: "Model", scores: Tensor) -> Tensor:
    """The percentage of the model's held-out pictures that are more ordinary than each score."""
    return torch.searchsorted(model.summary.usual_scores[1:], scores)
