"""A model with what the live pages work out about it."""

import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from vae.analysis.latent_map import LatentMap
from vae.analysis.traits import Traits
from vae.data.datasets import SAMPLE_FILES
from vae.interface import Model
from vae.models.posterior import Posterior
from vae.models.priors import NormalPrior
from vae.pictures.pixels import resize, to_bytes, to_pixels
from vae.report import describe

T = TypeVar("T")


@dataclass(frozen=True)
class Examples:
    images: Tensor  # bytes
    labels: Tensor
    real: bool = True  # a checkpoint holds no pictures; on its own, it offers its samples


@dataclass(eq=False)
class Subject:
    """Shared among visitors, so never changed by one."""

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
        return describe(self.model.architecture, self.model.record)

    @property
    def textbook_prior(self) -> bool:
        return self.model.variational and isinstance(self.model.prior, NormalPrior)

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
        z = self.model.sample_codes(1000, seed=0)
        labels = self.model.mixture.log_joint(z).argmax(1)
        return Examples(to_bytes(self.model.decode(z)), labels, real=False)

    def example(self, number: int, label: int | None = None) -> Tensor:
        """(1, C, H, W); the numbers wrap around."""
        choices = torch.arange(len(self.examples.labels))
        if label is not None:
            choices = choices[self.examples.labels == label]
        return to_pixels(self.examples.images[choices[number % len(choices)], None])

    @cached_property
    def classes(self) -> dict[str, int]:
        """Those that have an example."""
        present = set(self.examples.labels.tolist())
        return {name: i for i, name in enumerate(self.model.domain.classes) if i in present}

    @cached_property
    def classes_known(self) -> tuple[str, ...]:
        return self.model.learned_classes

    @cached_property
    def posteriors(self) -> Posterior:
        return self.model.encode(to_pixels(self.examples.images))

    @cached_property
    def map(self) -> LatentMap | None:
        if self.model.latents < 2:
            return None
        return LatentMap.fit(self.posteriors, self.examples.labels)

    @cached_property
    def traits(self) -> Traits | None:
        """Three traits and the digit itself need room: at least five active latents."""
        if self.model.domain.kind != "digits" or self.model.summary.active().sum() < 5:
            return None
        x = to_pixels(self.examples.images)
        return Traits.fit(x, self.posteriors.mean, self.examples.labels)


def per_subject(work: Callable[..., T]) -> Callable[..., T]:
    """Remembers recent results on the subject itself, so that they are freed along with it."""

    @wraps(work)
    def remembered(subject: Subject, *arguments: Any) -> T:
        if work not in subject.caches:
            subject.caches[work] = lru_cache(16)(partial(work, weakref.proxy(subject)))
        return subject.caches[work](*arguments)

    return remembered


@cache
def bundled_examples(kind: str) -> tuple[Tensor, Tensor]:
    with np.load(SAMPLE_FILES[kind]) as arrays:
        images, labels = torch.from_numpy(arrays["x_test"]), torch.from_numpy(arrays["y_test"])
    return images[:, None], labels.long()
