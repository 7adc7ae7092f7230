"""Interpolate: from one picture to another through latent space."""

from functools import partial
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.config import MAX_SEED
from vae.lab import wire
from vae.lab.drawing import ORIGINS
from vae.lab.loaded import LoadedModel
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json
from vae.models.geometry import path_between
from vae.pictures.pixels import to_bytes

SENTENCE = "Slide from one code to another, and one shape bends into the other. Pixels only fade."
FILM, GIF_FRAMES = 11, 30
# Links hold these keys, so they stay as they are if the words change.
PATHS = {"Linear": "Straight", "Spherical": "Spherical"}
DRAWING, EXPLORED, SAMPLE = "The drawing", "The Explore code", "A sample"


class End(NamedTuple):
    title: str
    image: Tensor  # (1, C, H, W)
    z: Tensor  # (latents,)


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor, Tensor]:
    """A code part of the way between two, the cross-fade of their pixels, and the class."""
    model, t = loaded.model, wire.number(request.get("t"), 0.0, 1)
    start, end = wire.numbers(request.get("codes"), 2, model.latents)
    first, last = (wire.image(request.get(side), model.domain.shape) for side in ("first", "last"))
    z = path_between(start, end, t[None], request.get("path") == "Spherical")[0]
    return z, first.lerp(last, t), loaded.read_label(request, 0)


def compute(loaded: LoadedModel, z: Tensor, fade: Tensor, label: Tensor) -> dict[str, Tensor]:
    return {"image": to_bytes(loaded.model.logits(z, label).sigmoid()), "fade": to_bytes(fade)}


VIEW = View("blend", read, compute, batched=True)


def page(panel: Panel) -> Scene:
    loaded = panel.model("Interpolate", SENTENCE)
    model, label = loaded.model, panel.label_of_code(loaded)
    first, last = (end(panel, loaded, side, label) for side in ("from", "to"))
    # Midway along a straight path, a model of many sharp latents paints only pale pictures.
    usual = "Spherical" if model.architecture.prior == "fitted" else "Linear"
    path = panel.choice("path", "Path", PATHS, usual, "buttons")
    panel.slider("t", "Position", 0.0, 1.0, 0.5)
    ends = {"first": wire.packed(first.image[0]), "last": wire.packed(last.image[0])}
    codes = wire.encoded(torch.stack([first.z, last.z]))
    panel.view(VIEW, loaded, codes=codes, **ends, **{"class": label})

    def images(steps: int) -> Tensor:
        way = path_between(first.z, last.z, torch.linspace(0, 1, steps), path == "Spherical")
        return model.decode(way, label)

    def film(scale: int) -> Image.Image:
        fades = first.image.lerp(last.image, torch.linspace(0, 1, FILM).view(-1, 1, 1, 1))
        return sheets.grid(torch.cat([images(FILM), fades]), FILM, scale)

    def animation() -> bytes:
        frames = [sheets.grid(image[None], scale=8) for image in images(GIF_FRAMES)]
        return sheets.gif(frames + frames[::-1], 50)

    name = f"{loaded.name} {path} interpolation"
    panel.download("gif", "Animation as GIF", f"{name}.gif", animation)
    panel.download("film", "Filmstrip as PNG", f"{name} filmstrip.png", lambda: sheets.png(film(4)))
    panel.link()
    note = "Straight takes the direct way; Spherical (slerp) curves, to stay among typical codes."
    if label:
        note = f"Only the style changes: every step is decoded as {label}."
    return lambda: {"film": wire.data_url(film(1)), "ends": (first.title, last.title), "note": note}


def end(panel: Panel, loaded: LoadedModel, side: str, label: str | None) -> End:
    """Declares the menu and the button of one side."""
    model, session = loaded.model, panel.session
    examples: dict[str, int | None] = {f"Example: {name}": i for name, i in loaded.classes.items()}
    examples = examples or {"An example": None}
    options = {key: key for key in (DRAWING, EXPLORED, SAMPLE, *examples)}
    chosen = panel.choice(
        side, side.capitalize(), options, DRAWING if side == "from" else list(examples)[-2:][0]
    )
    # The two sides take odd and even numbers, so they never agree.
    number = panel.slider(f"{side}-number", "Which", 0, MAX_SEED, int(side == "to"), kind=None)
    another = partial(panel.handlers[f"{side}-number"], (number + 2) % (MAX_SEED + 1))
    panel.button(f"another-{side}", "Another", another, chosen not in (DRAWING, EXPLORED))
    if chosen == SAMPLE:
        z = model.sample_codes(1, number, source=model.sources[0])
        return End("A random code", model.decode(z, label), z[0])
    if chosen == EXPLORED:
        z = session.code(loaded).z
        return End("From Explore", model.decode(z[None], label), z)
    drawing = session.drawing(loaded)
    x, title = drawing.if_readable(model) if chosen == DRAWING else None, ORIGINS[drawing.origin]
    if x is None:
        x = loaded.example(number, examples.get(chosen))
        title = ORIGINS["example" if loaded.examples.real else "sample"]
        title += " (no drawing)" * (chosen == DRAWING)
    return End(title, x, model.encode(x).mean[0])
