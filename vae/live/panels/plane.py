"""The scene of web/map.js."""

from typing import TypedDict

from torch import Tensor

from vae import sheets
from vae.live import wire
from vae.live.subject import Subject, per_subject


class Label(TypedDict):
    name: str
    index: int
    place: list[float]


class MapScene(TypedDict):
    title: str
    axes: tuple[str, str]
    bounds: list[list[float]]
    dots: str
    classes: list[Label]
    circle: str  # what the circle of radius 2 is


class Mark(TypedDict):
    name: str
    place: list[float]
    ellipse: list[list[float]]


@per_subject
def map_scene(subject: Subject, most_dots: int = 3000) -> MapScene | None:
    if not (plane := subject.map):
        return None
    points, labels = plane.points, subject.examples.labels
    classes = [
        Label(name=name, index=i, place=wire.rounded(points[labels == i].median(0).values))
        for name, i in list(subject.classes.items())[:20]
    ]
    circle = "The dashed circle is N(0, I) at 2σ, which is not this model's prior."
    if subject.textbook_prior:
        circle = "The dashed circle is the prior, N(0, I), at 2σ."
    return MapScene(
        title="Latent plane" if plane.exact else "Map (a projection)",
        axes=("Latent 1", "Latent 2") if plane.exact else ("Direction 1", "Direction 2"),
        bounds=wire.rounded(plane.bounds),
        dots=wire.dots(points[:most_dots], labels[:most_dots], plane.bounds),
        classes=classes,
        circle=circle,
    )


@per_subject
def decoded_plane(subject: Subject) -> str | None:
    if not subject.map:
        return None
    return wire.data_url(sheets.grid(subject.model.decode(subject.map.grid())))


def mark(subject: Subject, x: Tensor | None, name: str) -> Mark | None:
    """Where a picture's posterior lies on the map."""
    if not subject.map or x is None:
        return None
    q = subject.model.encode(x)
    return Mark(
        name=name.lower(),
        place=wire.rounded(q.mean[0] @ subject.map.projection),
        ellipse=wire.rounded(subject.map.ellipse(q.mean[0], q.std[0])),
    )
