"""A model with what the live pages work out about it."""

import copy
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from vae.analysis.anomaly import opinion
from vae.analysis.latent_map import LatentMap
from vae.analysis.traits import Traits
from vae.data.datasets import SAMPLE_FILES
from vae.interface import Model
from vae.live.wire import Json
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

    @property
    def title(self) -> str:
        return "Example" if self.real else "One of its samples"


@dataclass(eq=False)
class Subject:
    """Shared among visitors, so never changed by one."""

    name: str
    model: Model
    own_examples: Path | None = None  # a run's examples.npz
    label: str | None = None  # the class that a conditional model is given
    caches: dict[object, Callable[..., Any]] = field(default_factory=dict)

    def given(self, label: str | None) -> "Subject":
        if label is None or not self.model.architecture.conditional:
            return self
        model = self.model.given(label)  # refuses an unknown class before it is remembered
        return self.as_class.setdefault(label, Subject(self.name, model, self.own_examples, label))

    def view(self, name: str) -> Json:
        """The start of a request for frames."""
        return {"view": name, "model": self.name, "class": self.label}

    @cached_property
    def as_class(self) -> dict[str, "Subject"]:
        return {}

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
    def against_normal(self) -> Model:
        """The same networks, whose pass gives the KL to N(0, I): exact, and quick to work out."""
        view = copy.copy(self.model)
        vars(view)["prior"] = NormalPrior(view.latents)  # assigning would change the model's too
        return view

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
        x = self.model.sample(1000, seed=0)
        labels = opinion(self.model, x).chances.argmax(1)
        return Examples(to_bytes(x), labels, real=False)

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
            subject.caches[work] = lru_cache(16)(partial(work, subject))
        return subject.caches[work](*arguments)

    return remembered


@cache
def bundled_examples(kind: str) -> tuple[Tensor, Tensor]:
    with np.load(SAMPLE_FILES[kind]) as arrays:
        images, labels = torch.from_numpy(arrays["x_test"]), torch.from_numpy(arrays["y_test"])
    return images[:, None], labels.long()
