"""How unusual a picture is to a model."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from vae.devices import BATCH

if TYPE_CHECKING:
    from vae.interface import Model


def score_of_pass(model: "Model", x: Tensor, mean: Tensor, logits: Tensor) -> Tensor:
    """Nats to describe x: its code under the fitted mixture, then what the decoder gets wrong."""
    return model.likelihood.excess(logits, x) - model.mixture.log_joint(mean).logsumexp(1)


def anomaly_scores(model: "Model", x: Tensor) -> Tensor:
    """(N,); higher is stranger."""
    scores = []
    for part in model.checked_images(x).clamp(0, 1).split(BATCH):
        mean = model.posterior(part).mean
        scores.append(score_of_pass(model, part, mean, model.logits(mean)))
    return torch.cat(scores)


def percentile(model: "Model", scores: Tensor) -> Tensor:
    """The percentage of the model's held-out pictures that are more ordinary than each score."""
    return torch.searchsorted(model.summary.usual_scores[1:], scores)
