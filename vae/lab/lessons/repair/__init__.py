"""Repair: a denoising VAE guesses at what was rubbed out."""

from typing import Any

import torch
from torch import Tensor

from vae.analysis import reader
from vae.lab import wire
from vae.lab.lessons.lesson import Lesson, drawn
from vae.lab.loaded import LoadedModel
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View, fixed_noise
from vae.lab.wire import Json
from vae.pictures.damage import noisy
from vae.pictures.pixels import to_bytes

GUESSES = 6
RUBBER = 0.11  # its radius, as a share of the picture's side
BAND = [[i / 20, 0.5] for i in range(21)]


def places(value: Any) -> Tensor:
    """(N, 2), as x and y from 0 to 1. page.js rounds them to a grid of 21 a side."""
    return wire.numbers(wire.listed(value, 21 * 21), -1, 2)


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor, Tensor]:
    level = wire.number(request.get("noise"), 0.0, 1)
    return read_drawing(loaded, request)[None], places(request.get("rubbed")), level


def compute(loaded: LoadedModel, x: Tensor, rubbed: Tensor, level: Tensor) -> dict[str, Tensor]:
    """The damaged drawing, and the images of several draws from its posterior."""
    model, middles = loaded.model, [(torch.arange(side) + 0.5) / side for side in x.shape[2:]]
    distance = torch.cdist(torch.cartesian_prod(*middles).flip(1), rubbed)
    gap = (distance < RUBBER).any(1).view(x.shape[2:])
    seen = noisy(x.masked_fill(gap, 0), level, fixed_noise(x.numel(), 1)[1].view_as(x))
    noise = fixed_noise(model.latents)[1 : 1 + GUESSES, None]
    images = model(x, noise=noise, q=model.posterior(seen)).image[:, 0]
    digits = reader.read(images)[0].argmax(1)
    return {"seen": to_bytes(seen[0]), "images": to_bytes(images), "read": digits}


def declare(panel: Panel) -> Scene:
    panel.value("rubbed", [], lambda value: wire.encoded(places(value)))
    panel.slider("noise", "Noise", 0.0, 0.6, 0.25, step=0.01)
    panel.button("band", "Rub out a band", lambda: panel.handlers["rubbed"](BAND))
    panel.button("whole", "Remove the rubbing", lambda: panel.handlers["rubbed"]([]))
    return drawn(panel, LESSON.view, "mnist-denoising", "dense").scene


LESSON = Lesson(
    "Repair",
    declare,
    View("repair", read, compute),
    attempt="Draw a digit, and rub out a band. Which model comes closer to what you drew?",
    idea="In training, this encoder saw damaged digits, but the decoder was scored against whole "
    "ones. Each draw from the posterior is one guess at what was there, so the guesses differ in "
    "their details. An ordinary VAE has never met such damage, and paints some of it back.",
    models="mnist-denoising. The ordinary VAE is the classic dense recipe, whose network also "
    "differs.",
    formula=("loss = 𝔼[−log p({x@drawing} | z)] + KL", "{z@guesses} ~ q(z | {x̃@damaged})"),
    meanings={
        "drawing": "The whole picture, which the model is not shown here.",
        "damaged": "The damaged picture: all that the encoder sees.",
        "guesses": "Six draws from one posterior, each decoded.",
    },
)
