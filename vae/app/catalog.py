"""The models on offer, each loaded once for all visitors."""

import threading
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vae import checkpoint
from vae.analysis.latent_map import LatentMap
from vae.analysis.traits import Traits
from vae.config import RUN_MODEL
from vae.data.datasets import SAMPLE_FILES
from vae.errors import InputError
from vae.models.model import VAE
from vae.pictures.pixels import resize, to_pixels
from vae.training.run import RUNS, Run

DEFAULT = "mnist"

known: dict[str, Path] = {}
loading = threading.Lock()


@dataclass(frozen=True)
class Examples:
    images: Tensor  # bytes
    labels: Tensor
    real: bool = True  # a checkpoint holds no pictures; on its own, it offers its samples


@dataclass(eq=False)
class Entry:
    """A model and what the pages work out about it. Shared, so never changed by a visitor."""

    path: Path
    model: VAE

    @cached_property
    def examples(self) -> Examples:
        domain, own = self.model.domain, Run(self.path.parent).examples
        if domain.kind in SAMPLE_FILES:
            images, labels = bundled_examples(domain.kind)
            return Examples(resize(images, domain.shape[1:]), labels)
        if own.exists():
            with np.load(own) as arrays:
                return Examples(torch.tensor(arrays["images"]), torch.tensor(arrays["labels"]))
        z = self.model.sample_codes(1000, seed=0)
        images = (self.model.decode(z) * 255).byte()
        return Examples(images, self.model.mixture.log_joint(z).argmax(1), real=False)

    def example(self, number: int, label: int | None = None) -> Tensor:
        """(1, C, H, W); the numbers wrap around."""
        choices = torch.arange(len(self.examples.labels))
        if label is not None and (self.examples.labels == label).any():
            choices = choices[self.examples.labels == label]
        return to_pixels(self.examples.images[choices[number % len(choices)], None])

    @cached_property
    def posteriors(self) -> tuple[Tensor, Tensor | None]:
        return self.model.encode(to_pixels(self.examples.images))

    @cached_property
    def map(self) -> LatentMap | None:
        return (
            LatentMap.fit(*self.posteriors, self.examples.labels)
            if self.model.latents > 1
            else None
        )

    @cached_property
    def traits(self) -> Traits | None:
        """Three traits and the digit itself need room: at least five active latents."""
        if self.model.domain.kind != "digits" or self.model.summary.active().sum() < 5:
            return None
        return Traits.fit(to_pixels(self.examples.images), self.posteriors[0], self.examples.labels)


@cache
def bundled_examples(kind: str) -> tuple[Tensor, Tensor]:
    with np.load(SAMPLE_FILES[kind]) as arrays:
        return torch.from_numpy(arrays["x_test"])[:, None], torch.from_numpy(
            arrays["y_test"]
        ).long()


def names() -> list[str]:
    """Looks again: the bundled models, then checkpoints/ and runs/ in the working folder."""
    global known
    bundled = checkpoint.bundled()
    found = {name: bundled[name] for name in sorted(bundled, key=lambda n: DEFAULT not in n)}
    for path in sorted(Path("checkpoints").glob("*.safetensors")):
        if path.resolve() not in map(Path.resolve, bundled.values()):
            found[f"checkpoints/{path.stem}"] = path
    known = found | {run_name(path.parent): path for path in sorted(RUNS.glob(f"*/{RUN_MODEL}"))}
    return list(known)


def run_name(folder: Path) -> str:
    return f"runs/{folder.name}"


def get(name: str) -> Entry:
    """Only listed names open, so a request can never choose a path."""
    if name not in known and name not in names():
        raise InputError(f"There is no model called {name!r:.80}.")
    try:
        status = (path := known[name]).stat()
    except OSError:
        raise InputError(f"The model {name} is no longer there.") from None
    with loading:
        return load(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def load(path: Path, version: tuple[int, int]) -> Entry:
    """`version` changes with the file, so a retrained model is never stale."""
    with torch.inference_mode(False):
        return Entry(path, checkpoint.load(path))
