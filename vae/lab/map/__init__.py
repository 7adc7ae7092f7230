"""The map of latent space, for any page that has one. map.js is the other half."""

from collections.abc import Mapping

import torch
from PIL import Image
from torch import Tensor

from vae.analysis.figures import CLASS_COLOURS, map_of_codes
from vae.analysis.latent_map import LatentMap, square
from vae.lab import wire
from vae.lab.loaded import LoadedModel, per_model
from vae.lab.wire import Json
from vae.models.latents import Posterior

SIDE = 720  # pixels
NAMED_CLASSES = 20


@per_model
def latent_map(loaded: LoadedModel, by_labels: bool = True) -> LatentMap:
    """Needs at least two latents."""
    return LatentMap.fit(loaded.posteriors, loaded.examples.labels, by_labels)


def map_scene(picture: Image.Image, bounds: Tensor, classes: Mapping[str, int], flat: bool) -> Json:
    """`flat` says that more than two latents were flattened to make it."""
    axis, named = "Direction" if flat else "Latent", list(classes.items())[:NAMED_CLASSES]
    return {
        "title": "Map of codes" if flat else "Latent plane",
        "axes": (f"{axis} 1", f"{axis} 2"),
        "bounds": wire.encoded(bounds),
        "picture": wire.data_url(picture),
        "classes": [
            {"name": name, "colour": CLASS_COLOURS[i % len(CLASS_COLOURS)]} for name, i in named
        ],
    }


def no_dots(classes: Mapping[str, int] | None = None) -> Json:
    empty = map_of_codes(torch.zeros(0, 2), torch.zeros(0).long(), square(3.0), 400)
    return map_scene(empty, square(3.0), classes or {}, flat=False)


@per_model
def examples_scene(
    loaded: LoadedModel, by_labels: bool = True, bounds: tuple[float, ...] | None = None
) -> Json:
    """The model's examples as dots, with each class named at its middle."""
    plane = latent_map(loaded, by_labels)
    box = plane.bounds if bounds is None else plane.bounds.new_tensor(bounds).view(2, 2)
    picture = map_of_codes(plane.points, plane.labels, box, SIDE)
    scene = map_scene(picture, box, loaded.classes, not plane.exact)
    for entry in scene["classes"]:
        if len(own := plane.points[plane.labels == loaded.classes[entry["name"]]]):
            entry["place"] = wire.encoded(own.median(0).values)
    return scene


def holding(loaded: LoadedModel, x: Tensor | None) -> tuple[float, ...]:
    """The bounds of a two-latent model's map, widened until a picture's code lies well inside."""
    low, high = latent_map(loaded, True).bounds
    if x is not None:
        mean = loaded.model.encode(x).mean[0]
        more = (0.5 + (low - mean).maximum(mean - high).max()).clamp(min=0).mul(2).ceil() / 2
        low, high = low - more, high + more
    return (*low.tolist(), *high.tolist())


def outlined(plane: LatentMap, q: Posterior) -> dict[str, Tensor]:
    """Where the first of these posteriors lies on the map."""
    mean, std = q.mean[0], q.std[0]
    return {"mean": mean @ plane.projection, "std": std, "ellipse": plane.ellipse(mean, std)}
