"""Paths through latent space."""

import torch
from torch import Tensor


def path_between(start: Tensor, end: Tensor, t: Tensor, spherical: bool = False) -> Tensor:
    """The points at fractions t (steps,) of the way, (steps, latents).

    With many latents, codes lie in a shell, and a straight line dips inside it. The spherical
    path (slerp) turns at a steady rate instead, and so keeps its distance from the origin.
    """
    t = t.to(start)[:, None]
    angle = torch.cosine_similarity(start, end, dim=0).clamp(-1, 1).acos()
    if not spherical or angle.sin() < 1e-2:  # parallel or opposite: no single arc joins them
        return torch.lerp(start, end, t)
    return (((1 - t) * angle).sin() * start + (t * angle).sin() * end) / angle.sin()
