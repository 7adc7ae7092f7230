"""The terms of the evidence lower bound, per image, in nats and always in float32.

log p(x) >= ELBO = E_q[log p(x|z)] - KL(q(z|x) || p(z)) = -(reconstruction + kl)
"""

import math
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.models.priors import normal_log_density

if TYPE_CHECKING:
    from vae.models.model import VAE


def draw(mean: Tensor, log_var: Tensor | None, generator: torch.Generator | None = None) -> Tensor:
    """z ~ q(z|x), written so that gradients reach the encoder: the reparameterisation trick."""
    if log_var is None:
        return mean
    noise = torch.randn(mean.shape, generator=generator, device=mean.device)
    return mean + noise * (log_var / 2).exp()


def cross_entropy(logits: Tensor, x: Tensor) -> Tensor:
    """-log p(x|z) for Bernoulli pixels. Summed like the KL: a mean would collapse the posterior."""
    return CrossEntropy.apply(logits, x)


class CrossEntropy(torch.autograd.Function):
    """Equals binary_cross_entropy_with_logits summed over pixels, in a third of the CPU time."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, x: Tensor) -> Tensor:
        ctx.save_for_backward(logits, x)
        softplus = logits.relu().sub_(logits.abs().sigmoid_().log_())  # log(1 + e^logits), safely
        return softplus.addcmul_(logits, x, value=-1).sum((-3, -2, -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        logits, x = ctx.saved_tensors
        return logits.sigmoid().sub_(x).mul_(gradient[..., None, None, None]), None


def squared_error(logits: Tensor, x: Tensor) -> Tensor:
    """The plain autoencoder's loss, a mean over pixels."""
    return F.mse_loss(logits.sigmoid(), x, reduction="none").mean((-3, -2, -1))


def loss_terms(
    model: "VAE",
    x: Tensor,
    posterior: tuple[Tensor, Tensor | None],
    generator: torch.Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Reconstruction and KL, (N,) each. Training minimises reconstruction + beta * kl."""
    mean, log_var = posterior
    z = draw(mean, log_var, generator)
    logits = model.logits(z)
    if log_var is None:
        return squared_error(logits, x), x.new_zeros(len(x))
    return cross_entropy(logits, x), model.prior.kl(mean, log_var, z)


def draw_costs(model: "VAE", x: Tensor, z: Tensor) -> Tensor:
    """-log p(x|z) as (K, N), for K draws of each image's code, (K, N, latents)."""
    return cross_entropy(model.logits(z.flatten(0, 1)).unflatten(0, z.shape[:2]), x)


def code_costs(model: "VAE", z: Tensor, mean: Tensor, log_var: Tensor) -> Tensor:
    """log q(z|x) - log p(z) as (K, N). Its mean over the draws is the KL."""
    return normal_log_density(z, mean, log_var).sum(2) - model.prior.log_prob(z)


def importance_weighted_terms(
    model: "VAE", x: Tensor, draws: int, generator: torch.Generator | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """A tighter bound than the ELBO (Burda et al., 2016), then reconstruction and KL; (N,) each."""
    mean, log_var = model.posterior(x)
    assert log_var is not None
    z = draw(mean.expand(draws, -1, -1), log_var, generator)
    reconstruction, kl = draw_costs(model, x, z), code_costs(model, z, mean, log_var)
    return math.log(draws) - (-reconstruction - kl).logsumexp(0), reconstruction.mean(0), kl.mean(0)
