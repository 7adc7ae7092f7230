"""Priors p(z): the standard normal, and one that is learned with the model."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LOG_2PI = math.log(2 * math.pi)


def normal_log_density(z: Tensor, mean: Tensor, log_var: Tensor) -> Tensor:
    """log N(z; mean, exp(log_var)), for each element."""
    return -0.5 * (LOG_2PI + log_var + (z - mean).square() * (-log_var).exp())


def uniform(count: int, columns: int, generator: torch.Generator | None) -> Tensor:
    """All the randomness of `count` samples, row by row, so that more leave the first alone."""
    return torch.rand(count, columns, generator=generator).clamp(min=1e-7)


def normal(uniforms: Tensor) -> Tensor:
    """Uniform numbers to standard normal ones."""
    return torch.special.ndtri(uniforms)


def pick(weight: Tensor, uniforms: Tensor) -> Tensor:
    """An index of the last axis for each uniform number, as often as its weight."""
    edges = weight.cumsum(-1)
    return (edges < uniforms[..., None] * edges[..., -1:]).sum(-1)


class Prior(nn.Module):
    title: str  # as reports and pages name it

    @property
    def is_standard_normal(self) -> bool:
        return False

    def __init__(self, latents: int) -> None:
        super().__init__()
        self.latents = latents

    def log_probs(self, z: Tensor) -> Tensor:
        """log p(z_i | z_<i), for each latent."""
        raise NotImplementedError

    def sample(
        self, count: int, generator: torch.Generator | None = None, temperature: float = 1.0
    ) -> Tensor:
        """(count, latents). The generator is on the CPU, so a seed means the same anywhere."""
        raise NotImplementedError

    def log_prob(self, z: Tensor) -> Tensor:
        return self.log_probs(z).sum(-1)


class NormalPrior(Prior):
    title = "N(0, I)"

    @property
    def is_standard_normal(self) -> bool:
        return True

    def log_probs(self, z: Tensor) -> Tensor:
        return -0.5 * (LOG_2PI + z.square())

    def sample(
        self, count: int, generator: torch.Generator | None = None, temperature: float = 1.0
    ) -> Tensor:
        return temperature * normal(uniform(count, self.latents, generator))


class MaskedLinear(nn.Linear):
    """A linear layer with only the connections that `mask` (outputs, inputs) allows."""

    mask: Tensor

    def __init__(self, mask: Tensor) -> None:
        super().__init__(mask.shape[1], mask.shape[0])
        self.register_buffer("mask", mask.float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight * self.mask, self.bias)


class LearnedPrior(Prior):
    """p(z) = prod_i p(z_i | z_<i), each factor a small mixture of Gaussians.

    Masks keep latent i from seeing itself and later ones, so one pass gives every factor
    (MADE, Germain et al., 2015).
    """

    title = "the learned prior"
    COMPONENTS = 5
    WIDTH = 320

    def __init__(self, latents: int) -> None:
        super().__init__(latents)
        position = torch.arange(latents)
        last_seen = torch.arange(self.WIDTH) % max(latents - 1, 1)  # by each hidden unit
        self.first = MaskedLinear(last_seen[:, None] >= position)
        self.middle = MaskedLinear(last_seen[:, None] >= last_seen)
        self.last = MaskedLinear(position.repeat(3 * self.COMPONENTS)[:, None] > last_seen)

    def factors(self, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Log weight, mean and log variance, each (..., components, latents)."""
        output = self.last(F.silu(self.middle(F.silu(self.first(z))))).float()
        logit, mean, log_std = output.unflatten(-1, (3, self.COMPONENTS, self.latents)).unbind(-3)
        return logit.log_softmax(-2), mean, 2 * log_std.clamp(-7, 7)

    def log_probs(self, z: Tensor) -> Tensor:
        log_weight, mean, log_var = self.factors(z)
        return (log_weight + normal_log_density(z.unsqueeze(-2), mean, log_var)).logsumexp(-2)

    @torch.no_grad()
    def sample(
        self, count: int, generator: torch.Generator | None = None, temperature: float = 1.0
    ) -> Tensor:
        uniforms = uniform(count, 2 * self.latents, generator).to(self.first.weight)
        return torch.cat([self.unroll(part, temperature) for part in uniforms.split(4096)])

    def unroll(self, uniforms: Tensor, temperature: float) -> Tensor:
        """Draws one latent at a time, each given those before."""
        choice, noise = uniforms.chunk(2, 1)
        z = torch.zeros_like(noise)
        for i in range(self.latents):
            log_weight, mean, log_var = (part[..., i] for part in self.factors(z))
            draws = mean + temperature * (log_var / 2).exp() * normal(noise[:, i, None])
            z[:, i] = draws.gather(1, pick(log_weight.exp(), choice[:, i])[:, None])[:, 0]
        return z

    def standardise(self, centre: Tensor, std: Tensor) -> None:
        """Becomes the same distribution over (z - centre) / std."""
        self.first.bias.copy_(self.first(centre))
        self.first.weight.mul_(std)
        _, mean_bias, log_std_bias = self.last.bias.view(3, self.COMPONENTS, self.latents)
        mean_bias.sub_(centre).div_(std)
        log_std_bias.sub_(std.log())
        _, mean_weight, _ = self.last.weight.view(3, self.COMPONENTS, self.latents, -1)
        mean_weight.div_(std[:, None])


PRIORS: dict[str, type[Prior]] = {"normal": NormalPrior, "learned": LearnedPrior}
