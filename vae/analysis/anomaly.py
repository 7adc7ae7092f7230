"""How unusual a picture is to a model."""

import torch
from torch import Tensor

from vae.models.losses import cross_entropy
from vae.models.model import BATCH, VAE


def score_of_pass(x: Tensor, logits: Tensor, log_joint: Tensor) -> Tensor:
    """Nats to describe x: its code under the fitted mixture, then what the decoder gets wrong."""
    # Even a perfect copy of grey pixels has this much cross-entropy; it is no fault of the picture.
    unavoidable = (torch.special.entr(x) + torch.special.entr(1 - x)).sum((1, 2, 3))
    return cross_entropy(logits, x) - unavoidable - log_joint.logsumexp(1)


def anomaly_scores(model: VAE, x: Tensor) -> Tensor:
    """(N,); higher is stranger."""
    scores = []
    for part in x.split(BATCH):
        mean = model.encode(part)[0]
        logits, log_joint = model.logits(mean), model.mixture.log_joint(mean)
        scores.append(score_of_pass(part.clamp(0, 1), logits, log_joint))
    return torch.cat(scores)


def percentile(model: VAE, scores: Tensor) -> Tensor:
    """The percentage of the model's test pictures that are more ordinary than each score."""
    return torch.searchsorted(model.summary.usual_scores[1:], scores)
