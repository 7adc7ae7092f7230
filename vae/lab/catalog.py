"""The models on offer, each loaded once for all sessions."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch

from vae.errors import InputError
from vae.interface import Model
from vae.lab.loaded import LoadedModel
from vae.storage import checkpoint
from vae.text import as_text
from vae.training.run import RUNS, Run, version

DEFAULT = "mnist"
OWN, FOR_LESSONS = "Your models", "Made for the lessons"
BUNDLED = {
    "Bundled": {
        "mnist": "Digits",
        "mnist-2d": "Digits on a plane",
        "mnist-conditional": "Digit styles",
        "fashion": "Clothes",
        "emoji": "Emoji faces",
    },
    "Classic recipes": {
        "dense": "Dense VAE",
        "conv": "Convolutional VAE",
        "planar": "VAE of two latents",
        "autoencoder": "Plain autoencoder",
    },
    FOR_LESSONS: {
        "small-16": "VAE, 16 latents",
        "small-16-autoencoder": "Autoencoder, 16 latents",
        "small-16-beta-4": "VAE, 16 latents, beta 4",
        **{f"small-beta-{b}": f"VAE, 2 latents, beta {b}" for b in (0, 1, 4, 8, 16, 64)},
        "mnist-beta": "VAE, 8 latents, beta 4",
        "mnist-denoising": "Denoising VAE",
    },
}
TITLES = {name: title for group in BUNDLED.values() for name, title in group.items()}

files: dict[str, Path] = {}  # as last seen
loading = threading.Lock()


@dataclass(frozen=True)
class Catalog:
    trusted: bool = True  # whether its user may train, and so see every run
    in_memory: tuple[LoadedModel, ...] = ()  # from the script or notebook that called vae.show

    def groups(self) -> dict[str, list[str]]:
        """Looks again. The user's own models come first."""
        own = [name for name in look() if name not in TITLES and self.may_see(name)]
        own = list(dict.fromkeys([*(loaded.name for loaded in self.in_memory), *own]))
        return {OWN: own} | {g: [n for n in names if n not in own] for g, names in BUNDLED.items()}

    def names(self) -> list[str]:
        return [name for names in self.groups().values() for name in names]

    def may_see(self, name: str) -> bool:
        """A run holds someone's pictures, so those who may not train see it only once published."""
        folder = files[name].parent
        return self.trusted or not folder.is_relative_to(RUNS) or Run(folder).published.exists()

    def get(self, name: str) -> LoadedModel:
        """Only listed names open, so a request can never choose a path."""
        for loaded in self.in_memory:
            if loaded.name == name:
                return loaded
        path = files.get(name) or look().get(name)
        if not path or not path.exists() or not self.may_see(name):
            raise InputError(f"There is no model called {name!r:.80}.")
        with loading:
            return load(name, path, version(path))


class OnlyInMemory(Catalog):
    """A notebook's widget shows one model."""

    def groups(self) -> dict[str, list[str]]:
        return {OWN: [loaded.name for loaded in self.in_memory]}


def look() -> dict[str, Path]:
    """The bundled models, then checkpoints/ and runs/ in the working folder."""
    found = checkpoint.bundled()
    ours = {path.resolve() for path in found.values()}
    for path in sorted(Path("checkpoints").glob("*.safetensors")):
        if path.resolve() not in ours:
            found[as_text(f"checkpoints/{path.stem}")] = path
    found |= {run_name(run): run.model for run in runs() if run.model.exists()}
    files.update(found)
    return found


def runs() -> list[Run]:
    """Those in runs/, and those of a sweep there."""
    folders = sorted([*RUNS.glob("*/"), *RUNS.glob("*/*/")])
    return [run for run in map(Run, folders) if run.settings.exists() or run.model.exists()]


def run_name(run: Run) -> str:
    return as_text(run.folder.as_posix())


def title(name: str) -> str:
    return TITLES.get(name, name)


@lru_cache(maxsize=16)
def load(name: str, path: Path, version: tuple[int, int]) -> LoadedModel:
    with torch.inference_mode(False):
        return LoadedModel(name, Model.load(path), Run(path.parent).examples)
