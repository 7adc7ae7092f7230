"""A Gaussian mixture over latent codes: where the training data really lies, class by class.

A prior has holes, which decode to smudges. Samples from the mixture avoid them, and with labels
it also answers "draw a 7" and "which digit is this?" with no second network.
"""

import math

import torch
from torch import Tensor, nn

from vae.models.priors import LOG_2PI

COMPONENTS = 60  # shared out among the classes
CODES_PER_COMPONENT = 100  # with fewer, a component would describe single training pictures
PSEUDO_CODES = 2.0  # pull each component towards the whole, so none is singular or a copy
SPREAD = 0.8  # samples keep to a component's core; its tails hold the unreadable ones
CANDIDATES = 4


def log_densities(z: Tensor, mean: Tensor, whiten: Tensor) -> Tensor:
    """log N(z; mean_k, covariance_k) as (N, K), where (z - mean_k) @ whiten_k is N(0, I)."""
    distance = torch.baddbmm(-mean[:, None] @ whiten, z.expand(len(mean), -1, -1), whiten)
    log_det = whiten.diagonal(dim1=1, dim2=2).log().sum(1)
    return log_det - 0.5 * (distance.square_().sum(2).T + z.shape[1] * LOG_2PI)


class Mixture(nn.Module):
    weight: Tensor  # (classes, components); an unlabelled model has one class
    mean: Tensor  # (classes, components, latents)
    whiten: Tensor  # (classes, components, latents, latents), upper triangular

    def __init__(self, latents: int, classes: int) -> None:
        super().__init__()
        classes = max(classes, 1)
        grid = (classes, max(1, COMPONENTS // classes))
        self.register_buffer("weight", torch.full(grid, 1 / math.prod(grid)))
        self.register_buffer("mean", torch.zeros(*grid, latents))
        self.register_buffer("whiten", torch.eye(latents).repeat(*grid, 1, 1))

    def log_joint(self, z: Tensor) -> Tensor:
        """log p(z, class), (N, classes)."""
        parts = log_densities(z, self.mean.flatten(0, 1), self.whiten.flatten(0, 1))
        return (parts.unflatten(1, self.weight.shape) + self.weight.log()).logsumexp(2)

    def sample(
        self, count: int, generator: torch.Generator, temperature: float, label: int | None
    ) -> Tensor:
        weight = self.weight.cpu()
        if label is not None:
            weight = weight * (torch.arange(len(weight)) == label)[:, None]
        # Evenly spaced rather than independent choices give each class its share of a small grid.
        ticks = torch.randperm(count, generator=generator) + torch.rand(1, generator=generator)
        edges = weight.flatten().cumsum(0)
        chosen = torch.searchsorted(edges / edges[-1], (ticks / count).clamp(1e-6, 1))
        z = torch.randn(count, CANDIDATES, self.mean.shape[-1], generator=generator).to(self.mean)
        mean, colour = self.mean.flatten(0, 1), torch.linalg.inv(self.whiten.flatten(0, 1))
        codes = z.new_empty(count, z.shape[-1])
        for k in chosen.unique():
            draws = mean[k] + SPREAD * temperature * z[chosen == k] @ colour[k]
            # Of each sample's candidates, keep the one that belongs most clearly to its class.
            joint = self.log_joint(draws.flatten(0, 1)).double().log_softmax(1)
            best = joint[:, k // weight.shape[1]].view(-1, CANDIDATES).argmax(1)
            codes[chosen == k] = draws[torch.arange(len(draws)), best]
        return codes

    def fit(self, z: Tensor, labels: Tensor, generator: torch.Generator) -> None:
        self.weight.zero_()
        centre, variance = z.mean(0), z.var(0, correction=0) + 1e-8
        for label in labels.unique():
            codes = z[labels == label]
            count = max(1, min(self.weight.shape[1], len(codes) // CODES_PER_COMPONENT))
            sizes, mean, whiten = fit_gaussians(codes - centre, count, variance, generator)
            self.weight[label, :count] = sizes / len(z)
            self.mean[label, :count] = mean + centre
            self.whiten[label, :count] = whiten


def fit_gaussians(
    z: Tensor, count: int, variance: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """Expectation-maximisation, from clusters around random codes. Returns sizes, means, whiten."""
    seeds = z[torch.randperm(len(z), generator=generator)[:count]]
    share = torch.eye(count)[torch.cdist(z, seeds).argmin(1)]  # (N, K)
    for _ in range(15):
        sizes = share.sum(0)
        padded = (sizes + PSEUDO_CODES)[:, None]
        mean = share.T @ z / padded
        offsets = (z - mean[:, None]) * share.T[:, :, None].sqrt()  # (K, N, latents)
        scatter = (offsets.mT @ offsets).double() + PSEUDO_CODES * variance.diag()
        root = torch.linalg.cholesky(scatter / padded[:, None])
        whiten = torch.linalg.inv(root).mT.float().triu()
        share = (log_densities(z, mean, whiten) + sizes.log()).softmax(1)
    return sizes, mean, whiten
