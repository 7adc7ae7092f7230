"""How unusual a picture is to a model."""

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.analysis.classes import classify
from vae.analysis.fidelity import reconstructions
from vae.models.model import VAE
from vae.pictures.pixels import checked_images

DOUBT_WEIGHT = 10  # the reader's nats are few beside those of 784 pixels
FAINTEST = 1e-5  # a squared difference of under one grey level
LEAST_STD = 0.1  # of a feature, so that a few similar pictures do not make all others strange


def score(model: VAE, x: Tensor, mean: Tensor, image: Tensor, doubt: Tensor) -> Tensor:
    """From x's code and its reconstruction; higher is stranger."""
    summary = model.summary
    if summary.feature_whitening.any():
        # Own data. A blur or a blank is cheap to describe, so too little counts like too much.
        deviation = features(model, x, mean, image) - summary.feature_mean
        return (deviation @ summary.feature_whitening).norm(dim=1)
    # Nats to describe x: what the decoder gets wrong, and its code under the fitted mixture.
    nats = model.likelihood.excess(image, x) - model.mixture.log_prob(mean)
    return nats + DOUBT_WEIGHT * doubt


def features(model: VAE, x: Tensor, mean: Tensor, image: Tensor) -> Tensor:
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
        (x - x.mean((2, 3), True)).square().mean((1, 2, 3)),  # contrast
        detail.square().mean((1, 2, 3)),
        sharp_part(detail).square().mean((1, 2, 3)),  # the finest detail
        places(detail.square(), 6).amin(1),  # the flattest place
        places(x, 8).amin(1) + 0.05,  # the darkest
        1.05 - places(x, 8).amax(1),  # the brightest
    ]
    return (torch.stack(measures, 1) + FAINTEST).log()


def fit_features(model: VAE, x: Tensor) -> None:
    """Notes what is usual in held-out pictures."""
    values = torch.cat([features(model, *done) for done in reconstructions(model, x)])
    covariance = values.T.cov(correction=0) + LEAST_STD**2 * torch.eye(values.shape[1])
    # The fewer the pictures, the less their correlations are believed.
    covariance += covariance.diag().diag() * (len(covariance) / len(x)) ** 2
    model.summary.feature_mean = values.mean(0)
    model.summary.feature_whitening = torch.linalg.inv(torch.linalg.cholesky(covariance)).T


def anomaly_scores(model: VAE, x: Tensor) -> Tensor:
    """(N,); higher is stranger."""
    x = checked_images(x, model.domain.shape, model.device).clamp(0, 1)
    scores = [
        score(model, part, mean, image, classify(model, part, mean).doubt)
        for part, mean, image in reconstructions(model, x)
    ]
    return torch.cat(scores)


def percentile(model: VAE, scores: Tensor) -> Tensor:
    """The percentage of the model's held-out pictures that are more ordinary than each score."""
    return torch.searchsorted(model.summary.usual_scores[1:], scores)
