"""Explore: sliders and a map that move one latent code."""

import random
from typing import Any

import torch
from torch import Tensor

from vae import sheets
from vae.analysis.traits import NAMES, Traits
from vae.config import MAX_SEED
from vae.errors import require_range
from vae.lab import wire
from vae.lab.drawing import ORIGINS
from vae.lab.loaded import LoadedModel, per_model
from vae.lab.map import examples_scene, latent_map, outlined
from vae.lab.panel import Panel, Scene
from vae.lab.session import CODE, Code, as_part
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes, to_pixels

SENTENCE = (
    "Every code is a picture, and each of its numbers is a latent. Drag on the map, or move a "
    "slider."
)
PREVIEWS = 9
PLANES = {True: "By class", False: "Without labels"}


@per_model
def traits(loaded: LoadedModel) -> Traits | None:
    """Three traits and the digit itself need room: at least five active latents."""
    if loaded.model.domain.kind != "digits" or loaded.model.summary.active().sum() < 5:
        return None
    images, labels, _ = loaded.examples
    return Traits.fit(to_pixels(images), loaded.posteriors.mean, labels)


def moved(loaded: LoadedModel, request: Json) -> Tensor:
    """The code `z` after each of `moves`: a latent, a named trait or the map set to a value."""
    z = wire.numbers(request.get("z"), loaded.model.latents)
    for move in wire.listed(request.get("moves", []), 32):
        control, value, *_ = [*wire.listed(move, 2), "", ""]
        if control == "map" and len(z) > 1:
            plane = latent_map(loaded, bool(request.get("plane", True)))
            z = plane.codes_at(wire.numbers(value, 1, 2))[0]
        elif control in NAMES and (named := traits(loaded)):
            z = named.set(z, NAMES.index(control), float(wire.numbers(value)))
        else:
            require_range("The control", control, 0, len(z) - 1)
            z[int(control)] = wire.numbers(value)
    return z.clamp(-wire.LARGEST, wire.LARGEST)


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor, Tensor]:
    """The code, its class, and the two axes of the map."""
    z, by_labels = moved(loaded, request), bool(request.get("plane", True))
    axes = latent_map(loaded, by_labels).projection if len(z) > 1 else torch.zeros(1, 2)
    return z, loaded.read_label(request, 0), axes


def compute(loaded: LoadedModel, z: Tensor, label: Tensor, axes: Tensor) -> dict[str, Tensor]:
    image, named = to_bytes(loaded.model.logits(z, label).sigmoid()), traits(loaded)
    outputs = {"image": image, "z": z, "place": (z[:, None] @ axes)[:, 0]}
    return outputs | ({"traits": named.read(z)} if named else {})


VIEW = View("decode", read, compute, batched=True)


def page(panel: Panel) -> Scene:
    loaded, session = panel.model("Explore", SENTENCE), panel.session
    model, code, drawing = loaded.model, session.code(loaded), session.drawing(loaded)
    x, label = drawing.if_readable(model), panel.label_of_code(loaded)
    has_map = model.latents > 1
    by_labels = not (has_map and latent_map(loaded, True).by_labels) or panel.choice(
        "plane", "Plane", PLANES, True, "buttons"
    )
    as_images = has_map and panel.switch("grid", "Show as images")

    def move(value: Any) -> None:
        z = moved(loaded, wire.parsed(lambda: {**value}, "a code and its moves"))
        session.set(as_part(loaded, code._replace(z=z)))

    def start_at(z: Tensor) -> None:
        session.set(as_part(loaded, Code(z[0], z[0])))

    def table() -> list[tuple[object, ...]]:
        columns = (
            range(1, 1 + model.latents),
            wire.encoded(code.z),
            model.summary.information.tolist(),
        )
        return [("latent", "value", "nats"), *zip(*columns, strict=True)]

    number = random.SystemRandom().randrange(MAX_SEED)  # leaves a notebook's own seed alone
    panel.parts.add(CODE + loaded.name)
    panel.input |= {"z": wire.encoded(code.z), "moves": []}
    panel.handlers["code"] = move
    panel.view(VIEW, loaded, **{"class": label})
    panel.button(
        "drawing", "Drawing", lambda: session.set({CODE + loaded.name: None}), x is not None
    )
    panel.button("example", "Example", lambda: start_at(model.encode(loaded.example(number)).mean))
    panel.button(
        "random",
        "Random code",
        lambda: start_at(model.sample_codes(1, number, source=model.sources[0])),
    )
    panel.button("reset", "Reset", lambda: move({"z": code.start.tolist()}))
    panel.table("table", "Code as CSV", f"{loaded.name} explored code", table)
    panel.link()

    def scene() -> Json:
        plane = None
        if has_map:
            plane = dict(examples_scene(loaded, by_labels))
            plane |= (
                {"picture": decoded_plane(loaded, by_labels, label), "classes": []}
                if as_images
                else {}
            )
        if plane and x is not None:
            mark = outlined(latent_map(loaded, by_labels), model.encode(x))
            plane["mark"] = {name: wire.encoded(mark[name]) for name in ("mean", "ellipse")}
            plane["mark"]["name"] = ORIGINS[drawing.origin]
        return {
            "map": plane,
            "latents": sliders(loaded, tuple(code.start.tolist()), label),
            "traits": NAMES if traits(loaded) else (),
            "notes": notes(loaded, by_labels),
        }

    return scene


@per_model
def decoded_plane(loaded: LoadedModel, by_labels: bool, label: str | None) -> str:
    return wire.data_url(
        sheets.grid(loaded.model.decode(latent_map(loaded, by_labels).grid(), label))
    )


@per_model
def sliders(loaded: LoadedModel, start: tuple[float, ...], label: str | None) -> list[Json]:
    """One for each latent, the most informative first. An active one has a strip of previews."""
    model, summary, z = loaded.model, loaded.model.summary, torch.tensor(start)
    active, order = summary.active(), summary.ranking()
    # An inactive latent's data is a sliver, so it gets the prior's range. The start always fits.
    low = torch.where(active, summary.bounds[0], -3).minimum(z)
    high = torch.where(active, summary.bounds[1], 3).maximum(z)
    shown = order[active[order]]
    codes = z.repeat(len(shown), PREVIEWS, 1)
    steps = (torch.arange(PREVIEWS) + 0.5) / PREVIEWS
    codes[torch.arange(len(shown)), :, shown] = low[shown, None].lerp(high[shown, None], steps)
    previews = model.decode(codes.flatten(0, 1), label).split(PREVIEWS)
    strips = {
        i: wire.data_url(sheets.grid(row, PREVIEWS))
        for i, row in zip(shown.tolist(), previews, strict=False)
    }
    return [
        {
            "index": i,
            "range": (round(float(low[i]) - 0.005, 2), round(float(high[i]) + 0.005, 2)),
            "strip": strips.get(i),
            "note": f"{summary.information[i]:.1f} nats" if summary.information.any() else "",
        }
        for i in order.tolist()
    ]


def notes(loaded: LoadedModel, by_labels: bool) -> dict[str, str]:
    model, said = loaded.model, {"map": "A map needs at least two latents.", "traits": ""}
    if model.latents > 1:
        plane = latent_map(loaded, by_labels)
        dots = (
            "real examples"
            if loaded.examples.real
            else "samples, as a checkpoint holds no pictures"
        )
        said["map"] = (
            f"Each dot is the code of one of {len(plane.points):,} {dots}. {plane.in_words()}"
        )
    if model.domain.kind == "digits" and not traits(loaded):
        said["traits"] = "Slant, Thickness and Width need a model with five active latents."
    said["latents"] = "They are ranked by how much they vary from picture to picture."
    if model.summary.information.any():
        said["latents"] = "Nats say how much a latent tells about a picture, on average."
    return said
