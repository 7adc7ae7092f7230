"""A loaded model, with what the pages work out about it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from vae.data.named import SAMPLE_FILES
from vae.interface import Model
from vae.lab.wire import Json
from vae.models.latents import Posterior
from vae.pictures.pixels import resize, to_bytes, to_pixels
from vae.storage.describe import one_line

T = TypeVar("T")


class Examples(NamedTuple):
    images: Tensor  # bytes
    labels: Tensor
    real: bool = True  # a checkpoint holds no pictures; on its own, it offers its samples


@dataclass(eq=False)
class LoadedModel:
    """Shared among sessions, so never changed by one."""

    name: str
    model: Model
    own_examples: Path | None = None  # a run's examples.npz
    caches: dict[object, Callable[..., Any]] = field(default_factory=dict)

    @cached_property
    def weights(self) -> str:
        """A checksum, which tells a retrained model from the one that a code or link was for."""
        checksum = 0
        for weight in self.model.parameters():
            checksum = zlib.crc32(weight.detach().float().cpu().contiguous().numpy().data, checksum)
        return f"{checksum:08x}"

    @property
    def about(self) -> str:
        return one_line(self.model.architecture, self.model.record)

    @cached_property
    def examples(self) -> Examples:
        domain = self.model.domain
        if domain.kind in SAMPLE_FILES:
            images, labels = bundled_examples(domain.kind)
            return Examples(resize(images, domain.shape[1:]), labels)
        if real := self.model.examples:
            return Examples(real.images, real.labels)
        if self.own_examples and self.own_examples.exists():
            with np.load(self.own_examples) as arrays:
                return Examples(torch.tensor(arrays["images"]), torch.tensor(arrays["labels"]))
        images = to_bytes(self.model.sample(1000, seed=0))
        return Examples(images, torch.zeros(len(images)).long(), real=False)

    def example(self, number: int, label: int | None = None) -> Tensor:
        """(1, C, H, W); the numbers wrap around."""
        choices = torch.arange(len(self.examples.labels))
        if label is not None:
            choices = choices[self.examples.labels == label]
        return to_pixels(self.examples.images[choices[number % len(choices)], None])

    @cached_property
    def classes(self) -> dict[str, int]:
        """Those that have a real example."""
        present = set(self.examples.labels.tolist()) if self.examples.real else set()
        return {name: i for i, name in enumerate(self.model.domain.classes) if i in present}

    def read_label(self, request: Json, otherwise: int) -> Tensor:
        """The index of the class that a request names."""
        named = request.get("class") and self.model.decoder_classes
        return torch.tensor(self.model.class_index(str(request["class"])) if named else otherwise)

    @cached_property
    def posteriors(self) -> Posterior:
        return self.model.encode(to_pixels(self.examples.images))


def per_model(work: Callable[..., T]) -> Callable[..., T]:
    """Remembers recent results on the loaded model itself, so that they are freed along with it."""

    @wraps(work)
    def remembered(loaded: LoadedModel, *arguments: Any) -> T:
        if work not in loaded.caches:
            loaded.caches[work] = lru_cache(16)(partial(work, loaded))
        return loaded.caches[work](*arguments)

    return remembered


@cache
def bundled_examples(kind: str) -> tuple[Tensor, Tensor]:
    with np.load(SAMPLE_FILES[kind]) as arrays:
        images, labels = torch.from_numpy(arrays["x_test"]), torch.from_numpy(arrays["y_test"])
    return images[:, None], labels.long()
