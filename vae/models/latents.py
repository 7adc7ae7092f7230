"""Kinds of latent: what an encoder's output means, how z comes from it, and what that costs.

The rest of the package calls these methods, and never asks which kind it has. A new kind is a
class here, and a line in LATENT_KINDS.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vae.models.priors import LOG_2PI, Prior, normal_log_density

ACTIVE_VARIANCE = 0.01  # Burda et al.'s threshold


class Posterior(NamedTuple):
    """The parameters of q(z|x), (N, latents) each."""

    mean: Tensor
    log_var: Tensor | None = None  # None if the code is exact

    @property
    def std(self) -> Tensor:
        return torch.zeros_like(self.mean) if self.log_var is None else (self.log_var / 2).exp()

    def map(self, change: Callable[[Tensor], Tensor]) -> "Posterior":
        return Posterior(*(change(part) for part in self if part is not None))

    @classmethod
    def join(cls, batches: Iterable["Posterior"]) -> "Posterior":
        columns = zip(*batches, strict=True)
        return cls(*(torch.cat(parts) for parts in columns if parts[0] is not None))


class LatentKind(nn.Module):
    title: str  # of a model that has it
    outputs: tuple[str, ...]  # what the encoder gives for each latent, side by side
    formula: str  # of z
    has_kl: bool  # and so random draws, a prior, an ELBO, and the settings that weigh them

    def posterior(self, output: Tensor) -> Posterior:
        """From the encoder's output, (N, outputs * latents)."""
        raise NotImplementedError

    def sample(self, q: Posterior, noise: Tensor) -> Tensor:
        """z, as a differentiable function of q and of `noise` from N(0, I)."""
        raise NotImplementedError

    def log_prob(self, q: Posterior, z: Tensor) -> Tensor:
        """log q(z_i|x), for each latent."""
        raise NotImplementedError

    def kl(self, q: Posterior, prior: Prior, z: Tensor) -> Tensor:
        """Each latent's share of KL(q(z|x) || p(z)). By default, the draw z estimates it."""
        return self.log_prob(q, z) - prior.log_probs(z)

    def terms(self, reconstruction: Tensor, kl: Tensor) -> dict[str, Tensor]:
        """What logs and tables list after the reconstruction loss."""
        return {"kl": kl, "negative_elbo": reconstruction + kl}

    def information(self, q: Posterior) -> Tensor:
        """The nats that each latent carries about these pictures, (latents,)."""
        return torch.zeros_like(q.mean[0])

    def start_narrow(self, bias: Tensor) -> None:
        """Changes the encoder's last bias, so that noise does not drown the first codes."""

    def standardise(self, head: nn.Linear, centre: Tensor, std: Tensor) -> None:
        """Makes the encoder's last layer describe (z - centre) / std."""
        head.bias[: len(std)].sub_(centre).div_(std)
        head.weight[: len(std)].div_(std[:, None])

    @staticmethod
    def weighting(beta: float) -> str:
        return f"beta {beta:g}"


class Gaussian(LatentKind):
    """The variational autoencoder's: each picture gets a Gaussian with a diagonal covariance."""

    title = "VAE"
    outputs = ("mean", "log_var")
    formula = "mean + exp(log_var / 2) * noise"
    has_kl = True

    def posterior(self, output: Tensor) -> Posterior:
        mean, log_var = output.chunk(2, dim=-1)
        return Posterior(mean, log_var.clamp(-20, 10))  # keeps exp(log_var) finite and above zero

    def sample(self, q: Posterior, noise: Tensor) -> Tensor:
        """The reparameterization trick: the randomness is an input, so gradients can pass."""
        return q.mean + q.std * noise

    def log_prob(self, q: Posterior, z: Tensor) -> Tensor:
        return normal_log_density(z, q.mean, log_var_of(q))

    def kl(self, q: Posterior, prior: Prior, z: Tensor) -> Tensor:
        log_var = log_var_of(q)
        if prior.is_standard_normal:  # in closed form (Kingma and Welling, appendix B)
            return 0.5 * (q.mean.square() + log_var.exp() - 1 - log_var)
        entropy = 0.5 * (LOG_2PI + 1 + log_var)  # exact; the draw z estimates the rest
        return -entropy - prior.log_probs(z)

    def information(self, q: Posterior) -> Tensor:
        """The mean KL from each posterior to the one Gaussian that best fits them all."""
        overall = q.mean.var(0, correction=0) + q.std.square().mean(0)
        return 0.5 * (overall.log() - log_var_of(q).mean(0))

    def start_narrow(self, bias: Tensor) -> None:
        bias[len(bias) // 2 :] = -4

    def standardise(self, head: nn.Linear, centre: Tensor, std: Tensor) -> None:
        super().standardise(head, centre, std)
        head.bias[len(std) :].sub_(2 * std.log())


class Exact(LatentKind):
    """The plain autoencoder's: each picture gets one code, which costs nothing."""

    title = "autoencoder"
    outputs = ("mean",)
    formula = "mean"
    has_kl = False

    def posterior(self, output: Tensor) -> Posterior:
        return Posterior(output)

    def sample(self, q: Posterior, noise: Tensor) -> Tensor:
        return torch.broadcast_tensors(q.mean, noise)[0]

    def kl(self, q: Posterior, prior: Prior, z: Tensor) -> Tensor:
        return torch.zeros_like(q.mean)

    def terms(self, reconstruction: Tensor, kl: Tensor) -> dict[str, Tensor]:
        return {}

    @staticmethod
    def weighting(beta: float) -> str:
        return "no KL"


LATENT_KINDS: dict[str, type[LatentKind]] = {"gaussian": Gaussian, "exact": Exact}


def log_var_of(q: Posterior) -> Tensor:
    assert q.log_var is not None
    return q.log_var


def is_active(variance: Tensor) -> Tensor:
    """Whether each latent is used, given the variance of its posterior mean over the data."""
    return variance > ACTIVE_VARIANCE
