"""A model with what the live pages work out about it."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vae.analysis.latent_map import LatentMap
from vae.analysis.traits import Traits
from vae.data.datasets import SAMPLE_FILES
from vae.interface import Model
from vae.models.posterior import Posterior
from vae.pictures.pixels import resize, to_bytes, to_pixels


@dataclass(frozen=True)
class Examples:
    images: Tensor  # bytes
    labels: Tensor
    real: bool = True  # a checkpoint holds no pictures; on its own, it offers its samples


@dataclass(eq=False)
class Subject:
    """Shared among visitors, so never changed by one."""

    model: Model
    own_examples: Path | None = None  # a run's examples.npz

    @cached_property
    def examples(self) -> Examples:
        domain = self.model.domain
        if domain.kind in SAMPLE_FILES:
            images, labels = bundled_examples(domain.kind)
            return Examples(resize(images, domain.shape[1:]), labels)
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


@cache
def bundled_examples(kind: str) -> tuple[Tensor, Tensor]:
    with np.load(SAMPLE_FILES[kind]) as arrays:
        images, labels = torch.from_numpy(arrays["x_test"]), torch.from_numpy(arrays["y_test"])
    return images[:, None], labels.long()
