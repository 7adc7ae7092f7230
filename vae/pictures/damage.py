"""Spoils pictures, for a model that is to learn to repair them."""

import torch
from torch import Tensor

LARGEST_GAP = 0.4  # of a picture's side


def noisy(x: Tensor, level: Tensor | float, noise: Tensor) -> Tensor:
    return (x + level * noise).clamp(0, 1)


def damaged(x: Tensor, most_noise: float, paper: float) -> Tensor:
    """Each picture may get a gap across it, a gap down it, and noise of up to that deviation."""

    def uniform() -> Tensor:
        return torch.rand(len(x), 1, 1, 1, device=x.device)

    def span(side: int, longest: float) -> Tensor:
        middle, length = uniform(), longest * uniform().sqrt()
        places = (torch.arange(side, device=x.device) + 0.5) / side
        return (places - (0.15 + 0.7 * middle)).abs() < length / 2

    height, width = x.shape[2:]
    across = span(height, LARGEST_GAP).mT & span(width, 2) & (uniform() < 0.5)
    down = span(height, 2).mT & span(width, 0.75 * LARGEST_GAP) & (uniform() < 0.25)
    level = most_noise * uniform() * (uniform() < 0.5)
    return noisy(x.masked_fill(across | down, paper), level, torch.randn_like(x))
