"""A conditional VAE: the decoder, p(x|z, y), is told the class y, so z need only hold the style."""

import copy
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from vae.config import Architecture, Domain
from vae.devices import BATCH
from vae.errors import InputError
from vae.interface import Model
from vae.models.model import Pass
from vae.models.posterior import Posterior
from vae.sampling import class_index

Label = str | int | Tensor  # a class's name, or a tensor with an index for each picture


class Conditional(Model):
    """Where there is a picture, its class is read from it. A bare code has to be `given` one."""

    told: Tensor | None = None  # (1 or N, classes), one-hot

    def __init__(self, architecture: Architecture, domain: Domain) -> None:
        super().__init__(architecture, domain, decoder_inputs=len(domain.classes))

    def given(self, label: Label | None) -> Self:
        """The same networks, decoding as that class."""
        if label is None:
            return self
        index = label if isinstance(label, Tensor) else torch.tensor([class_index(self, label)])
        view = copy.copy(self)
        view.told = F.one_hot(index, len(self.domain.classes)).to(self.offset)
        return view

    def logits(self, z: Tensor) -> Tensor:
        if self.told is None:
            raise InputError("A conditional model decodes as a class: model.given(7).decode(z).")
        return super().logits(torch.cat([z, self.told.expand(*z.shape[:-1], -1)], -1))

    def read(self, x: Tensor) -> Self:
        return self.given(self.classify(x).argmax(1)) if self.told is None else self

    def forward(self, x: Tensor, noise: Tensor | None = None, q: Posterior | None = None) -> Pass:
        return Model.forward(self.read(x), x, noise, q)

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.read(x).decode(self.encode(x).mean)

    def decode(self, z: Tensor) -> Tensor:
        if self.told is None or len(self.told) == 1:
            return super().decode(z)
        parts = zip(self.told.argmax(1).split(BATCH), z.split(BATCH), strict=True)
        return torch.cat([Model.decode(self.given(labels), part) for labels, part in parts])

    def transfer(self, x: Tensor) -> Tensor:
        """Each picture's style as every class, (N, classes, C, H, W)."""
        mean, classes = self.encode(x).mean, len(self.domain.classes)
        every = self.given(torch.arange(classes).repeat(len(mean)))
        return every.decode(mean.repeat_interleave(classes, 0)).unflatten(0, (-1, classes))

    def class_chances(self, x: Tensor, mean: Tensor) -> Tensor:
        """By how well each class's decoding of the code matches the picture."""
        classes = range(len(self.domain.classes))
        images = (self.given(torch.tensor([k])).decode(mean) for k in classes)
        return (-torch.stack([self.likelihood.excess(image, x) for image in images], 1)).softmax(1)

    def sample(
        self, count: int, seed: int | None = None, label: Any = None, **options: Any
    ) -> Tensor:
        """Without a label, the classes take turns."""
        z = self.sample_codes(count, seed, **options)
        if label is None and self.told is None:
            label = torch.arange(count) % len(self.domain.classes)
        return self.given(label).decode(z)

    def interpolate(
        self, x: Tensor, other: Tensor, steps: int = 10, spherical: bool = False
    ) -> Tensor:
        """From x's style to the other's, all as x's class."""
        return Model.interpolate(self.read(x), x, other, steps, spherical)

    @property
    def learned_classes(self) -> tuple[str, ...]:
        return self.domain.classes
