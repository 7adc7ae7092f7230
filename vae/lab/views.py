"""A view is what a page works out while the hand moves: a function from tensors to tensors."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from vae.errors import InputError, require_choice
from vae.lab import wire
from vae.lab.catalog import Catalog
from vae.lab.loaded import LoadedModel
from vae.lab.wire import Json

DRAWS = 64  # behind an estimate of the ELBO
CROWD = 8  # from this many requests at once, the server favours throughput
CRASHED = "The lab failed to work this out. Its log has the details."


@dataclass(frozen=True)
class View:
    name: str
    read: Callable[[LoadedModel, Json], tuple[Any, ...]]  # checks a request, and gives the inputs
    compute: Callable[..., Mapping[str, Tensor]]  # from the model and those; bytes are images
    batched: bool = False  # whether `compute` takes the inputs of many requests, stacked
    slow: bool = False  # so that no pen should wait behind it


Request = tuple[Json | InputError, Catalog]  # and the models that its sender may use


def answer(requests: Sequence[Request], views: Mapping[str, View]) -> list[Json]:
    """A frame or an error for each request. Those for the same view and model share one pass."""
    replies: list[Json] = [{}] * len(requests)
    batches: dict[tuple[View, LoadedModel, int], dict[int, Any]] = defaultdict(dict)
    find = cache(lambda catalog, name: catalog.get(name))
    with torch.inference_mode():
        for i, (fields, catalog) in enumerate(requests):
            try:
                if isinstance(fields, InputError):
                    raise fields
                require_choice("The view", fields.get("view"), views)
                view, loaded = views[fields["view"]], find(catalog, str(fields.get("model")))
                batches[view, loaded, -1 if view.batched else i][i] = view.read(loaded, fields)
            except Exception as error:
                replies[i] = failure(error)
        for (view, loaded, _), inputs in batches.items():
            try:
                frames = computed(view, loaded, list(inputs.values()))
            except Exception as error:
                frames = [failure(error)] * len(inputs)
            for i, frame in zip(inputs, frames, strict=True):
                replies[i] = frame
    return replies


def computed(view: View, loaded: LoadedModel, inputs: list[tuple[Any, ...]]) -> list[Json]:
    arguments = map(torch.stack, zip(*inputs, strict=True)) if view.batched else inputs[0]
    outputs = {name: wire.encoded(v) for name, v in view.compute(loaded, *arguments).items()}
    if not view.batched:
        return [outputs]
    return [dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True)]


def failure(error: Exception) -> Json:
    """Bad input is the sender's to mend. Anything else is our bug, but spoils no other request."""
    if isinstance(error, InputError):
        return {"error": str(error)}
    logging.error("The lab crashed", exc_info=error)
    return {"error": CRASHED}


@cache
def fixed_noise(latents: int, draws: int = DRAWS) -> Tensor:
    """Zeros, for the mean, then the same rows every time, so that figures can be checked."""
    with torch.inference_mode(False):
        noise = torch.randn(draws, latents, generator=torch.Generator().manual_seed(0))
        return torch.cat([torch.zeros(1, latents), noise])
