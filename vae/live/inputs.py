"""What the views of `frames.py` and `lessons/` share."""

from functools import cache

import torch
from torch import Tensor

from vae.errors import InputError
from vae.live.subject import Subject
from vae.live.wire import Json, strokes, unpack
from vae.pictures.prepare import from_strokes

DRAWS = 64  # behind the ELBO of a drawing


@cache
def fixed_noise(latents: int, draws: int = DRAWS) -> Tensor:
    """Zeros, for the mean, then the same rows every time, so that figures can be checked."""
    with torch.inference_mode(False):
        noise = torch.randn(draws, latents, generator=torch.Generator().manual_seed(0))
        return torch.cat([torch.zeros(1, latents), noise])


def read_drawing(subject: Subject, request: Json) -> Tensor:
    """The model's input, (C, H, W)."""
    if request.get("given") and "problem" in request:
        raise InputError(f"{request['problem']:.300}")
    if request.get("given") and "image" in request:
        return unpack(request["image"], subject.model.domain.shape)
    return from_strokes(strokes(request["strokes"]), subject.model.domain)[0]
