"""A Gaussian mixture model (GMM) of the codes: where the training data lies, class by class.

N(0, I) has holes, which decode to smudges. The mixture avoids them, and with labels it also
answers "draw a 7". Each Gaussian has a few axes of its own, and one variance for all the rest.
"""

from typing import Any

import torch
from torch import Tensor, nn

from vae.errors import InputError
from vae.models.priors import LOG_2PI, NormalPrior, Prior, normal, pick, uniform

LARGEST = 1024  # components; a fit makes a few hundred at most


class Mixture(nn.Module):
    weight: Tensor  # (K,); K is 0 until training ends
    label: Tensor  # (K,); 0 without classes, and -1 for classes too small to have their own
    mean: Tensor  # (K, latents)
    axes: Tensor  # (K, rank, latents), orthonormal or zero
    variance: Tensor  # (K, rank), along them
    rest: Tensor  # (K,), the variance in every other direction

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = max(classes, 1)
        for name in ("weight", "label", "mean", "axes", "variance", "rest"):
            self.register_buffer(name, torch.zeros(0))

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        for name in self._buffers:  # the fit decided their shapes
            setattr(self, name, state.get(prefix + name, getattr(self, name)))
        count, (_, rank, latents) = len(self.weight), self.axes.shape if self.fitted else (0, 0, 0)
        shapes = [
            (count,),
            (count,),
            (count, latents),
            (count, rank, latents),
            (count, rank),
            (count,),
        ]
        agree = [part.shape for part in self.buffers()] == shapes and rank <= latents
        if self.fitted and not (agree and count <= LARGEST):
            raise ValueError("The parts of the mixture do not agree.")
        super()._load_from_state_dict(state, prefix, *rest)

    @property
    def fitted(self) -> bool:
        return len(self.weight) > 0

    def require_fitted(self) -> None:
        if not self.fitted:
            raise InputError(
                "This model's run has not finished, so it does not yet know where its data lies. "
                "It can encode, decode, and sample with source='prior'."
            )

    def log_parts(self, z: Tensor) -> Tensor:
        """log p(z, component), (..., K)."""
        self.require_fitted()
        count, rank, latents = self.axes.shape
        along = (z @ self.axes.flatten(0, 1).T).unflatten(-1, (count, rank))
        along = (along - (self.axes @ self.mean[..., None])[..., 0]).square()
        distance = (along / self.variance).sum(-1) + self.variance.log().sum(1)
        if rank < latents or not self.axes[:, -1].any(1).all():
            whole = z.square().sum(-1, True) - 2 * z @ self.mean.T + self.mean.square().sum(1)
            across = (whole - along.sum(-1)).relu()
            distance = distance + across / self.rest + (latents - rank) * self.rest.log()
        return self.weight.log() - 0.5 * (distance + latents * LOG_2PI)

    def log_prob(self, z: Tensor) -> Tensor:
        return self.log_parts(z).logsumexp(-1)

    def log_joint(self, z: Tensor) -> Tensor:
        """log p(z, class), (N, classes)."""
        parts = self.log_parts(z)
        return torch.stack([parts[:, self.label == c].logsumexp(1) for c in range(self.classes)], 1)

    def sample(
        self,
        count: int,
        generator: torch.Generator | None = None,
        temperature: float = 1.0,
        label: int | None = None,
    ) -> Tensor:
        """Picks a Gaussian by its weight, and draws from it with `temperature` times its std."""
        self.require_fitted()
        uniforms = uniform(count, 1 + self.mean.shape[1], generator).to(self.mean)
        weight = self.weight if label is None else self.weight * (self.label == label)
        chosen, z = pick(weight, uniforms[:, 0]), temperature * normal(uniforms[:, 1:])
        for k in chosen.unique():
            noise, axes, std = z[chosen == k], self.axes[k], self.rest[k].sqrt()
            stretch = (noise @ axes.T * (self.variance[k].sqrt() - std)) @ axes
            z[chosen == k] = self.mean[k] + std * noise + stretch
        return z


class FittedPrior(Prior):
    """N(0, I) while the networks train, and then the mixture that was fitted to their codes.

    For fixed networks, the prior with the best ELBO is the distribution of the codes themselves.
    With a hundred latents, that is far from N(0, I), whose samples decode to noise.
    """

    title = "the mixture fitted after training"
    mixture: Mixture

    def __init__(self, latents: int, mixture: Mixture) -> None:
        super().__init__(latents)
        self.normal = NormalPrior(latents)
        vars(self)["mixture"] = mixture  # the model owns it, and saves it once

    @property
    def is_standard_normal(self) -> bool:
        return not self.mixture.fitted

    def log_probs(self, z: Tensor) -> Tensor:
        if not self.mixture.fitted:
            return self.normal.log_probs(z)
        with torch.autocast(z.device.type, enabled=False):
            return (self.mixture.log_prob(z)[..., None] / self.latents).expand_as(z)  # shared out

    def sample(
        self, count: int, generator: torch.Generator | None = None, temperature: float = 1.0
    ) -> Tensor:
        source = self.mixture if self.mixture.fitted else self.normal
        return source.sample(count, generator, temperature)
