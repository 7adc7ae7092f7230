"""Batches of pictures as tensors: bytes for keeping, floats in [0, 1] for the model."""

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.config import Binarization


def to_pixels(
    images: Tensor, binarize: Binarization = "none", generator: torch.Generator | None = None
) -> Tensor:
    """Bytes to floats. Dynamic binarisation takes each grey value as the chance of a 1."""
    x = images.float().div_(255)
    if binarize == "dynamic":
        return torch.rand(x.shape, generator=generator, device=x.device).lt_(x)
    return x.round_() if binarize == "threshold" else x


def to_bytes(x: Tensor) -> Tensor:
    return (x * 255).round_().clamp_(0, 255).byte()


def resize(images: Tensor, size: tuple[int, int]) -> Tensor:
    """Bilinear, as Pillow does it."""
    if images.shape[2:] == size:
        return images
    return F.interpolate(images, size, mode="bilinear", antialias=True)
