"""Explore: sliders and a map that move one latent code."""

import random
from typing import TypedDict

import torch

from vae import sheets
from vae.analysis.traits import NAMES
from vae.config import MAX_SEED
from vae.live import wire
from vae.live.panels import Panel
from vae.live.panels.plane import MapScene, Mark, decoded_plane, map_scene, mark
from vae.live.subject import Subject, per_subject
from vae.live.visitor import Visitor

PREVIEWS = 9


class Slider(TypedDict):
    index: int
    range: tuple[float, float]
    active: bool
    note: str


class Sliders(TypedDict):
    latents: list[Slider]
    strips: str | None  # one picture, with a row of previews for each active latent
    stripRatio: float


class Scene(Sliders):
    map: MapScene | None
    grid: str | None
    drawing: Mark | None
    traits: tuple[str, ...]
    notes: dict[str, str]


def panel(me: Visitor, subject: Subject) -> Panel:
    subject = me.subject(subject.name, bare_codes=True)
    code, x = me.code(subject), me.readable_input(subject)
    scene: Scene = {
        **sliders(subject, code.start),
        "map": map_scene(subject),
        "grid": decoded_plane(subject) if me.control("explore.grid", False) else None,
        "drawing": mark(subject, x, me.drawing(subject).title),
        "traits": NAMES if subject.traits else (),
        "notes": notes(subject),
    }
    views = [subject.view("decode")]
    return Panel("explore", scene, views, {"z": code.z, "moves": []})


def start_from(me: Visitor, where: str) -> None:
    """Begins exploring at the "Drawing", at an "Example" or at a "Random draw" from the prior."""
    subject, number = me.subject(), random.randrange(MAX_SEED)
    if where == "Random draw":
        z = subject.model.sample_codes(1, number, source="prior")
    else:
        x = me.model_input(subject) if where == "Drawing" else subject.example(number)
        z = subject.model.encode(x).mean
    me.set_code(subject, z[0], restart=True)


def reset(me: Visitor) -> None:
    me.set_code(me.subject(), torch.tensor(me.code(me.subject()).start))


@per_subject
def sliders(subject: Subject, start: tuple[float, ...]) -> Sliders:
    model, summary, z = subject.model, subject.model.summary, torch.tensor(start)
    active, order = summary.active(), summary.ranking()
    # An inactive latent's data is a sliver, so it gets the prior's range. The start always fits.
    low = torch.where(active, summary.bounds[0], -3).minimum(z)
    high = torch.where(active, summary.bounds[1], 3).maximum(z)
    shown = order[active[order]]
    codes = z.repeat(len(shown), PREVIEWS, 1)
    steps = (torch.arange(PREVIEWS) + 0.5) / PREVIEWS
    codes[torch.arange(len(shown)), :, shown] = low[shown, None].lerp(high[shown, None], steps)
    latents = [
        Slider(
            index=i,
            range=(round(float(low[i]) - 0.005, 2), round(float(high[i]) + 0.005, 2)),
            active=bool(active[i]),
            note=f"{summary.information[i]:.1f} nats" if model.variational else "",
        )
        for i in order.tolist()
    ]
    strips = None
    if len(shown):
        strips = wire.data_url(sheets.grid(model.decode(codes.flatten(0, 1)), PREVIEWS))
    _, height, width = model.domain.shape
    return Sliders(latents=latents, strips=strips, stripRatio=PREVIEWS * width / height)


def notes(subject: Subject) -> dict[str, str]:
    model, examples = subject.model, subject.examples
    dots = "real examples" if examples.real else "samples (a checkpoint holds no real pictures)"
    where = f"{len(examples.labels):,} {dots}"
    if not subject.map:
        where = "A map needs at least two latents."
    elif subject.map.exact:
        where += ", each at its posterior mean."
    else:
        where += f", flattened from {model.latents} latents; nearby ones fill in the rest."
    traits = "Directions fitted to what these measure on real digits."
    if not subject.traits:
        digits = model.domain.kind == "digits"
        traits = "Slant, Thickness and Width need five active latents." * digits
    measure = "An autoencoder has no KL, so these go by the spread of its codes."
    if model.variational:
        measure = "Nats: the mean KL to the one Gaussian that fits all codes"
        measure += "." if subject.textbook_prior else f", not to {model.prior.title}."
    return {"map": where, "traits": traits, "latents": measure}
