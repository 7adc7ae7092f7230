"""From a gesture's input to what the page paints. Every host and transport calls this.

Each view has a function that reads one request, and one that renders a batch of what was read.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from vae import sheets
from vae.analysis import anomaly
from vae.analysis.traits import NAMES
from vae.config import CROWD
from vae.devices import has_bfloat16
from vae.errors import InputError, require_range
from vae.live import lesson_frames, playground
from vae.live.inputs import DRAWS, fixed_noise, read_drawing
from vae.live.readings import readings
from vae.live.subject import Subject
from vae.live.wire import Json, numbers, pack, pack_signed, rounded, unpack
from vae.models.geometry import path_between


def answer(requests: Sequence[Json | InputError], find: Callable[[str], Subject]) -> list[Json]:
    """A frame or an error for each request. Those for the same view and model share one pass."""
    replies: list[Json] = [{"error": "The server could not answer."}] * len(requests)
    groups: dict[tuple[str, Subject], dict[int, Any]] = defaultdict(dict)
    with torch.inference_mode():
        for i, request in enumerate(requests):
            try:
                if isinstance(request, InputError):
                    raise request
                subject = find(request["model"]).given(request.get("class"))
                item = VIEWS[request["view"]][0](subject, request)
                groups[request["view"], subject][i] = item
            except InputError as error:
                replies[i] = {"error": str(error)}
            except Exception:  # any other shape of nonsense; nobody else's request may suffer
                replies[i] = {"error": "The request is malformed."}
        for (view, subject), items in groups.items():
            try:
                for i, frame in zip(items, VIEWS[view][1](subject, [*items.values()]), strict=True):
                    replies[i] = frame
            except Exception:
                logging.exception("Rendering %s failed", view)
    return replies


def render_copies(subject: Subject, items: list[Tensor]) -> list[Json]:
    return rows({"image": pack(subject.model.reconstruct(torch.stack(items)))})


def read_pass(subject: Subject, request: Json) -> tuple[Tensor, int]:
    """The input, and which draw to decode; 0 is the mean."""
    require_range("The draw", draw := request.get("draw", 0), 0, DRAWS)
    return read_drawing(subject, request), int(draw)


def render_passes(subject: Subject, items: list[tuple[Tensor, int]]) -> list[Json]:
    """Every stage of the pass from input to reconstruction."""
    model, x = subject.against_normal, torch.stack([image for image, _ in items])
    draws, noise = [draw for _, draw in items], fixed_noise(subject.model.latents)
    # In a crowd, speed matters more than a grey level or two.
    with torch.autocast("cpu", torch.bfloat16, enabled=len(x) >= CROWD and has_bfloat16(x.device)):
        q = model.posterior(x)
        at_mean = model(x, noise[0], q)
        step = model(x, noise[draws], q) if any(draws) else at_mean
    chances, doubt = anomaly.opinion(model, x, q.mean)
    unusual = anomaly.percentile(model, anomaly.score(model, x, q.mean, at_mean.image, doubt))
    figures = zip(
        chances.tolist(),
        unusual.tolist(),
        step.reconstruction.tolist(),
        step.kl.tolist(),
        draws,
        strict=True,
    )
    return rows(
        {
            "seen": pack(x),
            "image": pack(step.image),
            "difference": pack_signed(
                sheets.ink_lost(x, step.image, model.domain.light_background)
            ),
            "mean": rounded(q.mean, 3),
            "std": rounded(q.std, 3),
            **({"z": rounded(step.z, 3)} if any(draws) else {}),  # otherwise it is the mean
            "readings": [readings(subject, *row) for row in figures],
        }
    )


def read_code(subject: Subject, request: Json) -> Tensor:
    """The code `z` after each of `moves`: a latent, a named trait or the map set to a value."""
    z = numbers(request["z"], subject.model.latents)
    moves = request.get("moves", [])
    require_range("The number of moves", len(moves), 0, 32)
    for move in moves:
        if move["control"] == "map" and subject.map:
            z = subject.map.codes_at(numbers(move["value"], 2)[None])[0]
        elif move["control"] in NAMES and subject.traits:
            z = subject.traits.set(z, NAMES.index(move["control"]), float(numbers(move["value"])))
        else:
            require_range("The control", move["control"], 0, len(z) - 1)
            z[move["control"]] = numbers(move["value"])
    return z


def render_codes(subject: Subject, items: list[Tensor]) -> list[Json]:
    z = torch.stack(items)
    columns = {"image": pack(subject.model.decode(z)), "z": rounded(z)}
    if subject.map:
        columns["place"] = rounded(z @ subject.map.projection)
    if subject.traits:
        columns["traits"] = rounded(subject.traits.read(z))
    return rows(columns)


def read_blend(subject: Subject, request: Json) -> tuple[Tensor, Tensor]:
    """A code part of the way between two, and the cross-fade of their pixels."""
    t = numbers([request["t"]], 1).clamp(0, 1)
    start, end = numbers(request["codes"], 2, subject.model.latents)
    first, last = (unpack(image, subject.model.domain.shape) for image in request["images"])
    return path_between(start, end, t, bool(request.get("spherical")))[0], first.lerp(last, t)


def render_blends(subject: Subject, items: list[tuple[Tensor, Tensor]]) -> list[Json]:
    z, fades = map(torch.stack, zip(*items, strict=True))
    return rows({"image": pack(subject.model.decode(z)), "fade": pack(fades)})


def as_they_are(subject: Subject, frames: list[Json]) -> list[Json]:
    return frames


def rows(columns: dict[str, list[Any]]) -> list[Json]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


VIEWS: dict[
    str, tuple[Callable[[Subject, Json], Any], Callable[[Subject, list[Any]], list[Json]]]
] = {
    "draw": (read_pass, render_passes),
    "copy": (read_drawing, render_copies),
    "decode": (read_code, render_codes),
    "blend": (read_blend, render_blends),
    # Too varied to batch: each is done as it is read.
    **{
        name: (view, as_they_are) for name, view in (lesson_frames.VIEWS | playground.VIEWS).items()
    },
}
