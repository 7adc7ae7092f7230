"""p(x|z): the reconstruction loss of the decoder's picture, sigmoid(logits)."""

import math

import torch
from torch import Tensor, nn

from vae.models.shortcuts import cross_entropy

PIXELS = (-3, -2, -1)  # a loss is summed over them, as the KL is over latents
FINEST = 1 / 255**2  # a variance below one grey level would describe only rounding


class Likelihood(nn.Module):
    term = "reconstruction"  # what reports call the loss
    unit = "nats per image"
    in_nats = True  # so that a KL can be added to it

    def loss(self, logits: Tensor, x: Tensor) -> Tensor:
        """-log p(x|z), (..., C, H, W) to (...)."""
        raise NotImplementedError

    def in_words(self, loss: float) -> str:
        return f"{loss:.1f} nats"

    def formula(self) -> str:
        """The loss of the picture p, to end a sentence on a page."""
        raise NotImplementedError

    def excess(self, image: Tensor, x: Tensor) -> Tensor:
        """Nats beyond the loss of a perfect reconstruction; by default, as cross-entropy."""
        entropy = torch.special.entr(x) + torch.special.entr(1 - x)  # zero for black and white
        return cross_entropy(image.clamp(1e-30, 1 - 1e-7).logit(), x) - entropy.sum(PIXELS)


class Bernoulli(Likelihood):
    """Each pixel is a coin, and the picture gives its probability of being white."""

    def formula(self) -> str:
        return "the sum over pixels of −x log p − (1 − x) log(1 − p)."

    def loss(self, logits: Tensor, x: Tensor) -> Tensor:
        return cross_entropy(logits, x)  # -sum(x log p + (1 - x) log(1 - p))


class Gaussian(Likelihood):
    """Each pixel is the picture's plus noise, of one variance that is fitted as training goes.

    The best variance is the mean squared error (the sigma-VAE of Rybkin et al., 2021), so the
    better the pictures, the more an error costs against the KL.
    """

    variance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("variance", torch.tensor(0.1))

    def loss(self, logits: Tensor, x: Tensor) -> Tensor:
        error, pixels = squared_error(logits.sigmoid(), x), math.prod(x.shape[-3:])
        if self.training:
            self.variance = self.variance.lerp(error.detach().mean() / pixels, 0.2).clamp(FINEST)
        return 0.5 * (error / self.variance + pixels * (2 * math.pi * self.variance).log())

    def formula(self) -> str:
        return (
            "the sum over pixels of ½ (x − p)² / v + ½ log 2πv, with the fitted variance "
            f"v = {self.variance:.6g}. As a log density, it can be negative."
        )

    def excess(self, image: Tensor, x: Tensor) -> Tensor:
        return 0.5 * squared_error(image, x) / self.variance


class SquaredError(Likelihood):
    """The plain autoencoder's loss. It is not in nats, so it cannot be added to a KL."""

    term = "mse"
    in_nats = False
    unit = "mean squared error per pixel"

    def formula(self) -> str:
        return "the mean over pixels of (x − p)²."

    def in_words(self, loss: float) -> str:
        return f"{loss:.4f} MSE"

    def loss(self, logits: Tensor, x: Tensor) -> Tensor:
        return squared_error(logits.sigmoid(), x) / math.prod(x.shape[-3:])


def squared_error(image: Tensor, x: Tensor) -> Tensor:
    return (image - x).square().sum(PIXELS)


LIKELIHOODS: dict[str, type[Likelihood]] = {
    "bernoulli": Bernoulli,
    "gaussian": Gaussian,
    "squared-error": SquaredError,
}
