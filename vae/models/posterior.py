"""q(z|x): a Gaussian for each picture or, from a plain autoencoder, an exact code."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from vae.models.priors import Prior, normal_log_density

ACTIVE_VARIANCE = 0.01  # Burda et al.'s threshold


class Posterior(NamedTuple):
    mean: Tensor  # (N, latents)
    log_var: Tensor | None  # None for an exact code

    @classmethod
    def from_output(cls, output: Tensor | Sequence[Tensor], variational: bool) -> "Posterior":
        """An encoder gives means and log variances, side by side or as a pair."""
        if not isinstance(output, Tensor):
            output = torch.cat(tuple(output), -1)
        if not variational:
            return cls(output.float(), None)
        mean, log_var = output.float().chunk(2, dim=-1)
        return cls(mean, log_var.clamp(-20, 10))  # keeps exp(log_var) finite and above zero

    @classmethod
    def join(cls, batches: Iterable["Posterior"]) -> "Posterior":
        means, log_vars = zip(*batches, strict=True)
        return cls(torch.cat(means), None if log_vars[0] is None else torch.cat(log_vars))

    @property
    def std(self) -> Tensor:
        return torch.zeros_like(self.mean) if self.log_var is None else (self.log_var / 2).exp()

    def log_prob(self, z: Tensor) -> Tensor:
        """log q(z_i|x), for each latent."""
        assert self.log_var is not None, "an exact code has no density"
        return normal_log_density(z, self.mean, self.log_var)

    def kl(self, prior: Prior, z: Tensor) -> Tensor:
        """Each latent's share of KL(q(z|x) || p(z)). An exact code is charged nothing."""
        if self.log_var is None:
            return torch.zeros_like(self.mean)
        return prior.kl(self.mean, self.log_var, z)


def is_active(variance: Tensor) -> Tensor:
    """Whether each latent is used, given the variance of its posterior mean over the data."""
    return variance > ACTIVE_VARIANCE
