"""Batches of pictures as tensors: bytes for keeping, floats in [0, 1] for the model."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.config import Binarization, Shape
from vae.errors import InputError


def to_pixels(
    images: Tensor, binarize: Binarization = "none", generator: torch.Generator | None = None
) -> Tensor:
    """Bytes to floats. Dynamic binarisation takes each grey value as the probability of a 1."""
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


def checked(values: Any, what: str, shape: tuple[int, ...], device: torch.device) -> Tensor:
    """A batch from a user, as floats on `device`."""
    wanted = f"{what} must be a tensor of shape (N, {', '.join(map(str, shape))})"
    try:
        values = torch.as_tensor(values, dtype=torch.float32, device=device)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{wanted}, not a {type(values).__name__}.") from None
    if values.shape[1:] != shape:
        raise InputError(f"{wanted}, not {tuple(values.shape)}.")
    if not values.isfinite().all():
        raise InputError(f"{what} must be finite, but hold NaN or infinity.")
    return values


def checked_images(x: Any, shape: Shape, device: torch.device) -> Tensor:
    x = checked(x, "Images", shape, device)
    if len(x) and (x.min() < -1e-3 or x.max() > 1.001):
        raise InputError("Pixels must be between 0 and 1. Divide bytes by 255.")
    return x
