"""Interpolate: from one picture to another through latent space."""

from dataclasses import dataclass
from typing import TypedDict

import torch
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.config import MAX_SEED
from vae.live import wire
from vae.live.panels import Panel
from vae.live.subject import Subject
from vae.live.visitor import Visitor
from vae.models.geometry import path_between

FILM = 11
PATHS = ("Linear", "Spherical")
DRAWING, EXPLORED, SAMPLE = "The drawing", "The Explore code", "A sample"


class Scene(TypedDict):
    film: str
    ends: tuple[str, str]  # their titles


@dataclass
class End:
    title: str
    image: Tensor  # (1, C, H, W)
    z: Tensor  # (latents,)


def choices(subject: Subject) -> list[str]:
    examples = [f"Example: {name}" for name in subject.classes] or ["An example"]
    return [DRAWING, EXPLORED, SAMPLE, *examples]


def choice(me: Visitor, subject: Subject, side: str) -> str:
    options = choices(subject)
    default = DRAWING if side == "from" else options[max(3, len(options) - 2)]
    return me.control(f"interpolate.{side}", default, options)


def path(me: Visitor, subject: Subject) -> str:
    # Midway along a straight path, a model of many sharp latents paints only pale pictures.
    usual = "Spherical" if subject.model.architecture.prior == "fitted" else "Linear"
    return me.control("interpolate.path", usual, PATHS)


def number(me: Visitor, side: str) -> int:
    """Which sample or example. The two sides take odd and even ones, so they never agree."""
    return me.control(f"interpolate.{side}-number", int(side == "to")) % MAX_SEED


def end(me: Visitor, subject: Subject, side: str) -> End:
    model, title = subject.model, choice(me, subject, side)
    if title == SAMPLE:
        z = model.sample_codes(1, number(me, side), source="prior")
        return End("From the prior", model.decode(z), z[0])
    if title == EXPLORED:
        z = torch.tensor([me.code(subject).z])
        return End("From Explore", model.decode(z), z[0])
    x = me.readable_input(subject) if title == DRAWING else None
    if x is not None:
        return End(me.drawing(subject).title, x, model.encode(x).mean[0])
    x = subject.example(number(me, side), subject.classes.get(title.removeprefix("Example: ")))
    title = subject.examples.title + " (no drawing)" * (title == DRAWING)
    return End(title, x, model.encode(x).mean[0])


@dataclass
class Journey:
    subject: Subject
    first: End
    last: End
    path: str

    @classmethod
    def of(cls, me: Visitor, subject: Subject) -> "Journey":
        subject = me.subject(subject.name, bare_codes=True)
        return cls(subject, end(me, subject, "from"), end(me, subject, "to"), path(me, subject))

    def images(self, steps: int) -> Tensor:
        t, spherical = torch.linspace(0, 1, steps), self.path == "Spherical"
        return self.subject.model.decode(path_between(self.first.z, self.last.z, t, spherical))

    def film(self, scale: int = 1) -> Image.Image:
        fades = self.first.image.lerp(self.last.image, torch.linspace(0, 1, FILM).view(-1, 1, 1, 1))
        return sheets.grid(torch.cat([self.images(FILM), fades]), FILM, scale)


def panel(me: Visitor, subject: Subject) -> Panel:
    way = Journey.of(me, subject)
    view = way.subject.view("blend") | {
        "spherical": way.path == "Spherical",
        "images": wire.pack(torch.cat([way.first.image, way.last.image])),
        "codes": wire.rounded(torch.stack([way.first.z, way.last.z])),
    }
    scene = Scene(film=wire.data_url(way.film()), ends=(way.first.title, way.last.title))
    return Panel("interpolate", scene, [view], {"t": me.number("interpolate.t", 0.5, 0, 1)})
