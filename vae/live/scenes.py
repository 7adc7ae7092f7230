"""What stays still on each live page while the hand moves. Any host can send these."""

from functools import lru_cache
from typing import TypedDict

import torch
from torch import Tensor

from vae import sheets
from vae.analysis.traits import NAMES
from vae.live import wire
from vae.live.subject import Subject

PREVIEWS = 9


class DrawScene(TypedDict):
    picture: str | None  # on the canvas, as a data URL
    size: str
    order: list[int]  # of the latents, the most informative first
    reach: float
    variational: bool
    subjects: str


def draw(subject: Subject, picture: str | None) -> DrawScene:
    model = subject.model
    return DrawScene(
        picture=picture,
        size="{2}×{1}".format(*model.domain.shape),
        order=model.summary.ranking().tolist(),
        reach=float(model.summary.bounds.abs().max().clamp(min=1e-3)),
        variational=model.variational,
        subjects="digits" if model.domain.kind == "digits" else "pictures",
    )


class Slider(TypedDict):
    index: int
    range: tuple[float, float]
    active: bool
    note: str


class Sliders(TypedDict):
    latents: list[Slider]
    strips: str | None  # one picture, with a row of previews for each active latent
    stripRatio: float


class MapLabel(TypedDict):
    name: str
    index: int
    place: list[float]


class MapScene(TypedDict):
    title: str
    bounds: list[list[float]]
    dots: str  # x, y, class...: text, because Streamlit is slow to walk thousands of numbers
    classes: list[MapLabel]


class ExploreScene(Sliders):
    map: MapScene | None
    grid: str | None
    drawing: list[float] | None
    ellipse: list[list[float]] | None
    traits: tuple[str, ...]
    notes: dict[str, str]


def explore(subject: Subject, start: list[float], x: Tensor | None, grid: bool) -> ExploreScene:
    place = ellipse = None
    if subject.map and x is not None:
        q = subject.model.encode(x)
        place = wire.rounded(q.mean[0] @ subject.map.projection)
        ellipse = wire.rounded(subject.map.ellipse(q.mean[0], q.std[0])) if q.std.any() else None
    return {
        **sliders(subject, tuple(start)),
        "map": map_scene(subject),
        "grid": plane(subject) if grid else None,
        "drawing": place,
        "ellipse": ellipse,
        "traits": NAMES if subject.traits else (),
        "notes": notes(subject),
    }


@lru_cache(maxsize=128)
def sliders(subject: Subject, start: tuple[float, ...]) -> Sliders:
    """Each latent's range, and one picture with a row of previews for each active latent."""
    summary, z = subject.model.summary, torch.tensor(start)
    active, order = summary.active(), summary.ranking()
    # An inactive latent's data is a sliver, so it gets the prior's range. The start always fits.
    low = torch.where(active, summary.bounds[0], -3).minimum(z)
    high = torch.where(active, summary.bounds[1], 3).maximum(z)
    shown = order[active[order]]
    codes = z.repeat(len(shown), PREVIEWS, 1)
    steps = (torch.arange(PREVIEWS) + 0.5) / PREVIEWS
    codes[torch.arange(len(shown)), :, shown] = torch.lerp(
        low[shown, None], high[shown, None], steps
    )
    strips = (
        sheets.grid(subject.model.decode(codes.flatten(0, 1)), PREVIEWS) if len(shown) else None
    )
    latents: list[Slider] = [
        {
            "index": i,
            "range": (round(float(low[i]) - 0.005, 2), round(float(high[i]) + 0.005, 2)),
            "active": bool(active[i]),
            "note": f"{summary.information[i]:.1f} nats" if summary.information.any() else "",
        }
        for i in order.tolist()
    ]
    shape = subject.model.domain.shape
    ratio = PREVIEWS * shape[2] / shape[1]
    return {
        "latents": latents,
        "strips": wire.data_url(strips) if strips else None,
        "stripRatio": ratio,
    }


@lru_cache(maxsize=16)
def map_scene(subject: Subject) -> MapScene | None:
    if not subject.map:
        return None
    points, labels, (low, high) = subject.map.points, subject.examples.labels, subject.map.bounds
    classes: list[MapLabel] = [
        {"name": name, "index": i, "place": wire.rounded(points[labels == i].median(0).values)}
        for i, name in enumerate(subject.model.domain.classes[:20])
        if (labels == i).any()
    ]
    thousandths = ((points - low) / (high - low) * 1000).round().int()
    return {
        "title": "Latent plane" if subject.map.exact else "Map (a projection)",
        "bounds": wire.rounded(subject.map.bounds),
        # Text, because Streamlit is slow to walk a list of thousands of numbers.
        "dots": " ".join(map(str, torch.column_stack([thousandths, labels]).flatten().tolist())),
        "classes": classes,
    }


@lru_cache(maxsize=16)
def plane(subject: Subject) -> str | None:
    if not subject.map:
        return None
    return wire.data_url(sheets.grid(subject.model.decode(subject.map.grid())))


def notes(subject: Subject) -> dict[str, str]:
    model, examples = subject.model, subject.examples
    dots = "real examples" if examples.real else "samples (a checkpoint holds no real pictures)"
    where = f"{len(examples.labels):,} {dots}"
    if not subject.map:
        where = "A map needs at least two latents."
    elif subject.map.exact:
        where += ", each at its exact code."
    else:
        where += f", flattened from {model.latents} latents; nearby ones fill in the rest."
    traits = "Directions fitted to what these measure on real digits."
    if not subject.traits:
        reason = "need five active latents" if model.domain.kind == "digits" else "are for digits"
        traits = f"Slant, Thickness and Width {reason}."
    measure = "information" if model.summary.information.any() else "spread"
    return {"map": where, "traits": traits, "latents": f"Latents, by {measure}"}
