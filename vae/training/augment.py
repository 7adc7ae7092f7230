"""More pictures from the same data. They are never mirrored, since they might hold letters."""

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.pictures.pixels import to_bytes, to_pixels

KNOTS = 4  # along a side; few, so that strokes bend and do not fray


def shifted(images: Tensor, most: int) -> Tensor:
    """Each picture moved at random, its edge repeated."""
    if not most:
        return images
    count, _, height, width = images.shape

    def moved(side: int) -> Tensor:
        places = torch.arange(side) + torch.randint(-most, most + 1, (count, 1))
        return places.clamp(0, side - 1)

    each = torch.arange(count)[:, None, None]
    return images[each, :, moved(height)[:, :, None], moved(width)[:, None]].movedim(-1, 1)


def warped(images: Tensor, most: float) -> Tensor:
    """Each picture bent smoothly, by random moves with a deviation of up to `most` pixels."""
    if not most:
        return images
    count, _, height, width = images.shape
    knots = most * torch.rand(count, 1, 1, 1) * torch.randn(count, 2, KNOTS, KNOTS)
    moves = F.interpolate(knots, (height, width), mode="bicubic", align_corners=True)
    still = F.affine_grid(torch.eye(2, 3)[None], [1, 1, height, width], align_corners=False)
    places = still + moves.movedim(1, -1) * torch.tensor([2 / width, 2 / height])
    x = to_pixels(images)
    # Bicubic, since bilinear would blur the edges, and grey pixels cost more nats than sharp ones.
    return to_bytes(F.grid_sample(x, places.to(x), "bicubic", "border", align_corners=False))
