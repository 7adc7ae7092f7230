"""The method of Kingma and Welling (2014): an encoder q(z|x), a decoder p(x|z) and a prior p(z).

log p(x) >= ELBO = E_q[log p(x|z)] - KL(q(z|x) || p(z)) = -(reconstruction + kl)
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vae.config import Shape
from vae.models.likelihoods import Likelihood
from vae.models.posterior import Posterior
from vae.models.priors import Prior


@dataclass(frozen=True)
class Pass:
    """With noise for K draws, all that depends on z gains a leading K."""

    mean: Tensor  # (N, latents)
    log_var: Tensor | None  # (N, latents); a plain autoencoder has none
    z: Tensor  # (N, latents)
    image: Tensor  # (N, C, H, W)
    reconstruction: Tensor  # (N,), -log p(x|z)
    kl: Tensor  # (N,)

    @property
    def q(self) -> Posterior:
        return Posterior(self.mean, self.log_var)


class VAE(nn.Module):
    def forward(self, x: Tensor, noise: Tensor | None = None, q: Posterior | None = None) -> Pass:
        """One pass. `noise` and `q` are for replaying it with either held fixed."""
        q = q or self.posterior(x)
        noise = torch.randn_like(q.mean) if noise is None else noise
        z = q.mean + q.std * noise  # reparameterised: chance is an input, so gradients can pass
        logits = self.logits(z)
        reconstruction = self.likelihood.cost(logits, x)
        kl = q.kl(self.prior, z).sum(-1)
        return Pass(q.mean, q.log_var, z, logits.sigmoid(), reconstruction, kl)

    def posterior(self, x: Tensor) -> Posterior:
        return Posterior.from_output(self.encoder(x - self.centre), self.variational)

    def logits(self, z: Tensor) -> Tensor:
        """(..., latents) to (..., C, H, W). Their sigmoid is the picture."""
        output = self.decoder(z.flatten(0, -2))
        return output.reshape(*z.shape[:-1], *self.offset.shape) + self.offset

    centre: Tensor  # both are the average picture, if the recipe asks, so that
    offset: Tensor  # the networks need only learn how a picture differs from it

    def __init__(
        self,
        encoder: nn.Module,
        decoder: nn.Module,
        likelihood: Likelihood,
        prior: Prior,
        shape: Shape,
        variational: bool = True,
    ) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder
        self.prior, self.likelihood = prior, likelihood
        self.latents, self.variational = prior.latents, variational
        self.register_buffer("centre", torch.zeros(shape))
        self.register_buffer("offset", torch.zeros(shape))
