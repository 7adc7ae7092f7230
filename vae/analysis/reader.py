"""Reads a digit from the pixels, or says that it is none. A small classifier, apart from any VAE.

Two latents cannot tell a hooked 9 from a 3, and no VAE that saw only MNIST has met a crossed 7.
`scripts/train_reader.py` makes its weights.
"""

from functools import cache
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from vae.devices import BATCH, seeded
from vae.models.layers import FromGrid, Stack
from vae.pictures.cleanup.framing import SIDE
from vae.pictures.pixels import resize

WEIGHTS = Path(__file__).with_name("reader.safetensors")
NO_DIGIT = 10  # the class after 0 to 9


def network() -> Stack:
    return Stack(
        *(nn.Conv2d(1, 24, 5, 2, 2), nn.ReLU(inplace=True)),  # 14x14
        *(nn.Conv2d(24, 40, 3, 2, 1), nn.ReLU(inplace=True)),  # 7x7
        *(nn.Conv2d(40, 56, 3, 2, 1), nn.ReLU(inplace=True)),  # 4x4
        FromGrid(),
        *(nn.Linear(56 * 16, 96), nn.ReLU(inplace=True)),
        nn.Linear(96, NO_DIGIT + 1),
    )


@cache
def trained(device: torch.device) -> Stack:
    with torch.inference_mode(False), seeded(0):
        reader = network()
        reader.load_state_dict(safetensors.torch.load_file(WEIGHTS))
        return reader.to(device).eval().requires_grad_(False)


def read(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each digit's probability if it is one, (N, 10), and -log P(it is one), (N,)."""
    grey = resize(x.mean(1, keepdim=True), (SIDE, SIDE))
    logits = torch.cat([trained(x.device)(part) for part in grey.split(BATCH)])
    digits = logits[:, :NO_DIGIT]
    return digits.softmax(1), logits.logsumexp(1) - digits.logsumexp(1)
