"""Train: the recording of how a run's latent space formed."""

from typing import TypedDict

import torch

from vae.live import wire
from vae.live.panels import Panel
from vae.training.recorder import Film


class Scene(TypedDict):
    run: str
    flat: bool  # whether the points are a projection
    bounds: list[list[float]]
    steps: list[int]
    dots: list[str]


def panel(name: str, film: Film, latents: int) -> Panel:
    bounds = film.reach * torch.tensor([[-1.0, -1], [1, 1]])
    dots = [wire.dots(points, film.labels, bounds) for points in film.points]
    scene = Scene(
        run=name, flat=latents > 2, bounds=wire.rounded(bounds), steps=film.steps, dots=dots
    )
    return Panel("train/player", scene)
