"""Fits the mixture of `models/mixture.py` to training codes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.config import FEWEST_DESCRIBED
from vae.models.mixture import Mixture

MOST_COMPONENTS = 256
AXES = 2048  # shared out among the components, which keeps the checkpoint small
CODES_PER_AXIS = 3  # with as many axes as codes, a Gaussian would give its codes away


def fit_mixture(z: Tensor, noise: Tensor, labels: Tensor, classes: int, size: int) -> Mixture:
    """About `size` codes to a Gaussian, which also covers their posterior variances, `noise`."""
    _, twin = z.unique(dim=0, return_inverse=True)  # copies of one picture count once
    first = twin.new_zeros(int(twin.max()) + 1).scatter_(0, twin, torch.arange(len(z)))
    z, noise, labels = z[first], noise[first], labels[first]
    _, group, counts = labels.unique(return_inverse=True, return_counts=True)
    labels = labels.where(counts[group] >= FEWEST_DESCRIBED, -1)
    if 0 < (labels == -1).sum() < min(FEWEST_DESCRIBED, len(z)):
        z, noise, labels = (part[labels != -1] for part in (z, noise, labels))
    size = max(size, len(z) // MOST_COMPONENTS)
    rank = min(z.shape[1], max(4, AXES // max(len(labels.unique()), len(z) // size)))
    floor = 1e-3 * z.var(0, correction=0).mean() + 1e-8  # no Gaussian is infinitely thin
    parts = [
        (label, fit_class(z[labels == label], noise[labels == label] + floor, size, rank))
        for label in labels.unique()
    ]
    mixture = Mixture(classes)
    for name, _ in mixture.named_buffers():
        setattr(mixture, name, torch.cat([getattr(part, name) for _, part in parts]))
    mixture.label = torch.cat([label.repeat(len(part.weight)) for label, part in parts])
    mixture.weight = mixture.weight / len(z)
    return mixture


def fit_class(z: Tensor, noise: Tensor, size: int, rank: int) -> Mixture:
    """k-means; then, if the clusters are large enough to have shapes, they compete for codes."""
    member = k_means(z, max(1, len(z) // size))
    mixture = gaussians(z, noise, member, rank)
    for _ in range(6 if len(z) > size >= CODES_PER_AXIS * z.shape[1] else 0):
        mixture = gaussians(z, noise, assign(mixture.log_parts(z)), rank)
    return mixture


def k_means(z: Tensor, count: int) -> Tensor:
    centres = z[torch.randperm(len(z))[:count]]
    for _ in range(10):
        member = assign(-torch.cdist(z, centres))
        share = F.one_hot(member).float()
        centres = share.T @ z / share.sum(0)[:, None]
    return member


def assign(scores: Tensor) -> Tensor:
    """Each code's best cluster, once those too small to hide a picture are dissolved."""
    while True:
        member = scores.argmax(1)
        sizes = member.bincount(minlength=scores.shape[1])
        small = int((sizes < FEWEST_DESCRIBED).sum())
        if not small or len(sizes) == 1:
            return member
        scores = scores[:, sizes.argsort(stable=True)[max(1, small // 4) :]]


def gaussians(z: Tensor, noise: Tensor, member: Tensor, rank: int) -> Mixture:
    """Probabilistic PCA of each cluster (Tipping and Bishop, 1999). Weights are counts."""
    mixture, latents = Mixture(1), z.shape[1]
    clusters = [member == k for k in range(int(member.max()) + 1)]
    mixture.weight = torch.stack([inside.sum() for inside in clusters]).float()
    mixture.mean = torch.stack([z[inside].mean(0) for inside in clusters])
    covariance = torch.stack(
        [z[inside].T.cov(correction=0) + noise[inside].mean(0).diag() for inside in clusters]
    )
    variance, axes = (part.flip(-1) for part in torch.linalg.eigh(covariance.double()))
    own = torch.arange(latents) < (mixture.weight[:, None] // CODES_PER_AXIS).clamp(max=rank)
    others = (variance * ~own).sum(1) / (~own).sum(1)
    mixture.rest = others.nan_to_num(1.0).float()
    mixture.variance = variance.float().where(own, mixture.rest[:, None])[:, :rank]
    mixture.axes = (axes.mT.float() * own[..., None])[:, :rank]
    return mixture
