"""Which class a picture looks like to a model."""

from typing import NamedTuple

import torch
from torch import Tensor

from vae.analysis import reader
from vae.devices import BATCH
from vae.models.model import VAE


class Classification(NamedTuple):
    probabilities: Tensor  # (N, classes)
    doubt: Tensor  # (N,), -log of the probability that it is of any class, if that can be told


def classify(model: VAE, x: Tensor, mean: Tensor | None = None) -> Classification:
    """By the digit reader for a digit model, and otherwise by the code, `mean`."""
    if model.domain.kind == "digits":
        return Classification(*reader.read(x))
    if mean is None:
        mean = torch.cat([model.posterior(part).mean for part in x.split(BATCH)])
    if model.decoder_classes:  # its codes hold no class, so try each class on the picture
        parts = zip(x.split(BATCH), mean.split(BATCH), strict=True)
        scores = torch.cat([-losses_by_class(model, *part) for part in parts])
    else:
        scores = model.mixture.log_joint(mean)
    return Classification(scores.softmax(1), x.new_zeros(len(x)))


def losses_by_class(model: VAE, x: Tensor, mean: Tensor) -> Tensor:
    labels = torch.arange(len(model.decoder_classes), device=x.device)
    images = (model.logits(mean, label).sigmoid() for label in labels)
    return torch.stack([model.likelihood.excess(image, x) for image in images], 1)


def read_labels(model: VAE, x: Tensor, mean: Tensor | None = None) -> Tensor | None:
    """What to tell the decoder about pictures that come without labels, if it takes any."""
    return classify(model, x, mean).probabilities.argmax(1) if model.decoder_classes else None
