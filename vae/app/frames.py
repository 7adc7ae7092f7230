"""From a gesture's input to what the page paints. The socket and Streamlit reruns both call this.

Each view has a function that reads one request, and one that renders a batch of what was read.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from vae.analysis.anomaly import percentile, score_of_pass
from vae.analysis.traits import NAMES
from vae.app import catalog
from vae.app.catalog import Entry
from vae.app.wire import Json, numbers, pack, rounded, strokes, unpack
from vae.config import MAX_SEED
from vae.devices import has_bfloat16
from vae.errors import InputError, require_range
from vae.models.geometry import path_between
from vae.models.losses import cross_entropy, draw, squared_error

LOST = torch.tensor([0.95, 0.55, 0.15])[:, None, None]  # orange and blue suit colour-blind eyes
ADDED = torch.tensor([0.3, 0.6, 1.0])[:, None, None]
CROWD = 8  # from this many pens at once, speed matters more than a grey level or two
KL_DRAWS = 8  # a learned prior's KL has no closed form


def answer(requests: Sequence[Json | InputError]) -> list[Json]:
    """A frame or an error for each request. Those for the same view and model share one pass."""
    replies: list[Json] = [{"error": "The server could not answer."}] * len(requests)
    groups: dict[tuple[str, Entry], dict[int, Any]] = defaultdict(dict)
    with torch.inference_mode():
        for i, request in enumerate(requests):
            try:
                if isinstance(request, InputError):
                    raise request
                entry = catalog.get(request["model"])
                item = VIEWS[request["view"]][0](entry, request)
                groups[request["view"], entry][i] = item
            except InputError as error:
                replies[i] = {"error": str(error)}
            except Exception:  # any other shape of nonsense; nobody else's request may suffer
                replies[i] = {"error": "The request is malformed."}
        for (view, entry), items in groups.items():
            try:
                for i, frame in zip(items, VIEWS[view][1](entry, [*items.values()]), strict=True):
                    replies[i] = frame
            except Exception:
                logging.exception("Rendering %s failed", view)
    return replies


def read_drawing(entry: Entry, request: Json) -> tuple[Tensor, int | None]:
    """The model's input, and a seed if the code is to be a random draw."""
    seed = request["seed"] if request.get("random") else None
    require_range("The seed", seed or 0, 0, MAX_SEED)
    if request.get("given") and "image" in request:
        return unpack(request["image"], entry.model.domain.shape), seed
    return entry.model.prepare_strokes(strokes(request["strokes"]))[0], seed


def render_copies(entry: Entry, items: list[tuple[Tensor, int | None]]) -> list[Json]:
    x = torch.stack([image for image, _ in items])
    return [{"image": image} for image in pack(entry.model.reconstruct(x))]


def render_passes(entry: Entry, items: list[tuple[Tensor, int | None]]) -> list[Json]:
    """Every stage of the pass from input to reconstruction."""
    model, x = entry.model, torch.stack([image for image, _ in items])
    with torch.autocast("cpu", torch.bfloat16, enabled=len(x) >= CROWD and has_bfloat16(x.device)):
        mean, log_var = model.posterior(x)
        logits = model.logits(mean)
    log_joint = model.mixture.log_joint(mean)
    unusual = percentile(model, score_of_pass(x, logits, log_joint))
    z = mean.clone()
    drawn = [(i, seed) for i, (_, seed) in enumerate(items) if seed is not None]
    if drawn and log_var is not None:
        for i, seed in drawn:
            z[i] = draw(mean[i], log_var[i], torch.Generator().manual_seed(seed))
        logits = model.logits(z)
    image = logits.sigmoid()
    change = (x - image).mean(1, keepdim=True) * (-1 if model.domain.light_background else 1)
    change = (2 * change).clamp(-1, 1)  # a good model's errors are too faint to see
    columns = {
        "seen": pack(x),
        "image": pack(image),
        "difference": pack(change.relu() * LOST + (-change).relu() * ADDED),
        "mean": rounded(mean),
        "z": rounded(z),
        "unusual": unusual.tolist(),
    }
    if log_var is None:
        columns["mse"] = rounded(squared_error(logits, x))
    else:
        # Each drawing meets the same noise, so its figure does not depend on its batch.
        noise = torch.randn(KL_DRAWS, 1, model.latents, generator=torch.Generator().manual_seed(0))
        std = (log_var / 2).exp()
        kl = model.prior.kl(mean[None], log_var[None], mean + noise * std).mean(0)
        columns |= {"std": rounded(std), "kl": rounded(kl)}
        columns["reconstruction"] = rounded(cross_entropy(logits, x))
    if model.domain.classes:
        columns["label"] = [model.domain.classes[i] for i in log_joint.argmax(1).tolist()]
    return rows(columns)


def read_code(entry: Entry, request: Json) -> Tensor:
    """The code `z` after each of `moves`: a latent, a named trait or the map set to a value."""
    z = numbers(request["z"], entry.model.latents)
    moves = request.get("moves", [])
    require_range("The number of moves", len(moves), 0, 32)
    for move in moves:
        if move["control"] == "map" and entry.map:
            z = entry.map.codes_at(numbers(move["value"], 2)[None])[0]
        elif move["control"] in NAMES and entry.traits:
            z = entry.traits.set(z, NAMES.index(move["control"]), float(numbers(move["value"])))
        else:
            require_range("The control", move["control"], 0, len(z) - 1)
            z[move["control"]] = numbers(move["value"])
    return z


def render_codes(entry: Entry, items: list[Tensor]) -> list[Json]:
    z = torch.stack(items)
    columns = {"image": pack(entry.model.decode(z)), "z": rounded(z)}
    if entry.map:
        columns["place"] = rounded(z @ entry.map.projection)
    if entry.traits:
        columns["traits"] = rounded(entry.traits.read(z))
    return rows(columns)


def read_blend(entry: Entry, request: Json) -> tuple[Tensor, Tensor]:
    """A code part of the way between two, and the cross-fade of their pixels."""
    t = numbers([request["t"]], 1).clamp(0, 1)
    start, end = numbers(request["codes"], 2, entry.model.latents)
    first, last = (unpack(image, entry.model.domain.shape) for image in request["images"])
    return path_between(start, end, t, bool(request.get("spherical")))[0], first.lerp(last, t)


def render_blends(entry: Entry, items: list[tuple[Tensor, Tensor]]) -> list[Json]:
    z, fades = map(torch.stack, zip(*items, strict=True))
    return rows({"image": pack(entry.model.decode(z)), "fade": pack(fades)})


def rows(columns: dict[str, list[Any]]) -> list[Json]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


VIEWS: dict[str, tuple[Callable[[Entry, Json], Any], Callable[[Entry, list[Any]], list[Json]]]] = {
    "draw": (read_drawing, render_passes),
    "copy": (read_drawing, render_copies),
    "decode": (read_code, render_codes),
    "blend": (read_blend, render_blends),
}
