"""The method of Kingma and Welling (2014): an encoder q(z|x), a decoder p(x|z) and a prior p(z).

log p(x) >= ELBO = E_q[log p(x|z)] - KL(q(z|x) || p(z)) = -(reconstruction + kl)
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vae.config import Architecture, Domain
from vae.devices import seeded
from vae.models.latents import LATENT_KINDS, Posterior
from vae.models.likelihoods import LIKELIHOODS
from vae.models.mixture import FittedPrior, Mixture
from vae.models.networks import Networks, build_networks
from vae.models.priors import PRIORS, Prior
from vae.models.summary import Summary


@dataclass(frozen=True)
class Pass:
    """With noise for K draws, all that depends on z gains a leading K."""

    mean: Tensor  # (N, latents)
    log_var: Tensor | None  # (N, latents); a plain autoencoder has none
    z: Tensor  # (N, latents)
    image: Tensor  # (N, C, H, W)
    reconstruction: Tensor  # (N,), -log p(x|z)
    kl: Tensor  # (N,)
    label: Tensor | None = None  # (N,), the classes that the decoder was offered

    @property
    def q(self) -> Posterior:
        return Posterior(self.mean, self.log_var)


class VAE(nn.Module):
    centre: Tensor  # both are the mean picture, if the recipe asks, so that
    offset: Tensor  # the networks need only learn how a picture differs from it

    def __init__(
        self, architecture: Architecture, domain: Domain, networks: Networks | None = None
    ) -> None:
        super().__init__()
        self.architecture, self.domain, self.latents = architecture, domain, architecture.latents
        # A conditional decoder, p(x|z, y), is told the class y, so z need only hold the style.
        self.decoder_classes = domain.classes if architecture.conditional else ()
        self.encoder, self.decoder = networks or build_networks(
            architecture, domain.shape, len(self.decoder_classes)
        )
        self.latent_kind = LATENT_KINDS[architecture.latent_kind]()
        self.likelihood = LIKELIHOODS[architecture.likelihood]()
        # Where the training data lies. These two are fitted when training ends.
        self.mixture, self.summary = Mixture(len(domain.classes)), Summary(self.latents)
        self.prior: Prior = (
            FittedPrior(self.latents, self.mixture)
            if architecture.prior == "fitted"
            else PRIORS[architecture.prior](self.latents)
        )
        self.register_buffer("centre", torch.zeros(domain.shape))
        self.register_buffer("offset", torch.zeros(domain.shape))

    def forward(
        self,
        x: Tensor,
        label: Tensor | None = None,
        *,
        noise: Tensor | None = None,
        q: Posterior | None = None,
    ) -> Pass:
        """One pass. `noise` and `q` are for replaying it with either held fixed."""
        q = q or self.posterior(x)
        noise = torch.randn_like(q.mean) if noise is None else noise
        z = self.latent_kind.sample(q, noise)  # for a Gaussian, mean + std * noise
        logits = self.logits(z, label)
        reconstruction = self.likelihood.loss(logits, x)
        kl = self.latent_kind.kl(q, self.prior, z).sum(-1)
        return Pass(q.mean, q.log_var, z, logits.sigmoid(), reconstruction, kl, label)

    def posterior(self, x: Tensor) -> Posterior:
        """(N, C, H, W) to q(z|x). An encoder may give its outputs side by side, or as a pair."""
        output = self.encoder(x - self.centre)
        output = output if isinstance(output, Tensor) else torch.cat(tuple(output), -1)
        return self.latent_kind.posterior(output.float())

    def logits(self, z: Tensor, label: Tensor | None = None) -> Tensor:
        """(..., N, latents) to (..., N, C, H, W). Their sigmoid is the picture."""
        if self.decoder_classes:
            assert label is not None
            one_hot = F.one_hot(label, len(self.decoder_classes)).to(z)
            z = torch.cat([z, one_hot.expand(*z.shape[:-1], -1)], -1)
        output = self.decoder(z.flatten(0, -2))
        return output.reshape(*z.shape[:-1], *self.offset.shape) + self.offset

    @property
    def device(self) -> torch.device:
        return self.offset.device

    @contextmanager
    def measuring(self, seed: int = 0) -> Iterator[None]:
        """No gradients, no dropout and no learning of statistics; then back as it was."""
        training = self.training
        try:
            with torch.no_grad(), seeded(seed, self.eval().device):
                yield
        finally:
            self.train(training)
