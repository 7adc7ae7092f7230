"""Slant, thickness and width: measured on digits, then found as directions in latent space."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.analysis.latent_map import within_class

NAMES = ("Slant", "Thickness", "Width")


def measure(x: Tensor) -> Tensor:
    """The traits of white-on-black digits, (N, 3), after Morpho-MNIST's use of image moments."""
    ink = x.mean(1)  # (N, H, W)
    area = ink.sum((1, 2)) + 1e-6

    def average(values: Tensor) -> Tensor:
        return (ink * values).sum((1, 2)) / area

    down, across = torch.arange(x.shape[2])[:, None], torch.arange(x.shape[3])
    down, across = down - average(down)[:, None, None], across - average(across)[:, None, None]
    slant = -average(across * down) / (average(down**2) + 1e-6)  # rightward lean per unit height
    width = 4 * average((across + slant[:, None, None] * down) ** 2).sqrt()  # once set upright
    edges = torch.hypot(*torch.gradient(F.pad(ink, (1, 1, 1, 1)), dim=(1, 2)))
    thickness = 2 * area / (edges.sum((1, 2)) + 1e-6)  # a stroke has an edge on each side
    return torch.stack([slant, thickness, width], 1)


@dataclass
class Traits:
    directions: Tensor  # (3, latents): adds one standard deviation of one trait
    readout: Tensor  # (latents, 3): a code's traits, in standard deviations
    centre: Tensor  # (latents,)

    @classmethod
    def fit(cls, x: Tensor, codes: Tensor, labels: Tensor) -> "Traits":
        """Compares digits only with their own kind, or "narrow" would just mean "a 1"."""
        traits = within_class(measure(x), labels).double()
        traits /= traits.std(0)
        offsets = within_class(codes, labels).double()
        directions = torch.linalg.pinv(traits) @ offsets
        readout = torch.linalg.pinv(offsets, rtol=0.01) @ traits
        # Makes each direction move its own reading by exactly one and leave the others.
        readout = readout @ torch.linalg.pinv(directions @ readout)
        return cls(directions.float(), readout.float(), codes.mean(0))

    def read(self, z: Tensor) -> Tensor:
        return (z - self.centre) @ self.readout

    def set(self, z: Tensor, trait: int, value: float) -> Tensor:
        return z + (value - self.read(z)[..., trait, None]) * self.directions[trait]
