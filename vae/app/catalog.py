"""The models on offer, each loaded once for all visitors."""

import threading
from functools import lru_cache
from pathlib import Path

import torch

from vae import checkpoint
from vae.errors import InputError
from vae.files import printable
from vae.interface import Model
from vae.live.subject import Subject
from vae.live.work import Work
from vae.report import describe
from vae.training.run import RUNS, Run

DEFAULT = "mnist"
LINES = {
    "mnist": "the best digits; learned prior",
    "mnist-2d": "digits on a plane of 2 latents",
    "mnist-beta": "8 latents at beta 4",
    "fashion": "clothes; learned prior",
    "emoji": "faces in colour; fitted prior",
    "mnist-conditional": "style apart from digit",
    "mnist-denoising": "repairs damaged digits",
    "dense": "classic recipe, 64 latents",
    "conv": "classic convolutional recipe",
    "planar": "classic recipe, 2 latents; no flow",
    "autoencoder": "classic recipe; not a VAE",
}

known: dict[str, Path] = {}
shown: dict[str, Subject] = {}  # in memory, from the script that called vae.show
loading = threading.Lock()


def names(trusted: bool = True) -> list[str]:
    """Looks again: the bundled models, then checkpoints/ and runs/ in the working folder."""
    global known
    bundled = checkpoint.bundled()
    found = {name: bundled[name] for name in [*LINES, *bundled] if name in bundled}
    for path in sorted(Path("checkpoints").glob("*.safetensors")):
        if path.resolve() not in map(Path.resolve, bundled.values()):
            found[printable(f"checkpoints/{path.stem}")] = path
    known = found | {run_name(run.folder): run.model for run in runs() if run.model.exists()}
    return [name for name in shown | known if trusted or is_public(name)]


def is_public(name: str) -> bool:
    """A run holds someone's pictures, so those who may not train see it only once published."""
    return (
        name in shown
        or not name.startswith(f"{RUNS}/")
        or Run(known[name].parent).published.exists()
    )


def opening() -> Work:
    """Where a visitor starts: at the script's models, if any, which Compare sets beside ours."""
    if not shown:
        return Work(DEFAULT)
    first = next(iter(shown.values()))
    alike = {"digits": ["mnist", "dense"], "fashion": ["fashion"]}.get(first.model.domain.kind)
    ours = alike or ["mnist" if first.model.domain.shape[0] == 1 else "emoji"]
    models = dict.fromkeys(name for name in [*shown, *ours] if name in names())
    return Work(first.name, controls={"compare.models": list(models)[:4]})


def runs() -> list[Run]:
    """Those in runs/, and those of a sweep there."""
    folders = sorted([*RUNS.glob("*/"), *RUNS.glob("*/*/")])
    return [run for run in map(Run, folders) if run.settings.exists() or run.model.exists()]


def run_name(folder: Path) -> str:
    return printable(folder.as_posix())


def source(name: str) -> str:
    """What the command line calls the model."""
    if name in shown:
        raise InputError(f"{name} came from your script, so only that script can train it further.")
    return name if name in checkpoint.bundled() else str(known[name])


def line(name: str) -> str:
    """The name with what the model is, for the picker."""
    if name in shown:
        return f"{name} · {shown[name].about}"
    return f"{name} · {LINES.get(name) or described(known[name], version(known[name]))}"


@lru_cache(maxsize=1024)
def described(path: Path, version: tuple[int, int]) -> str:
    try:
        saved = checkpoint.read(path)
    except InputError:
        return "cannot be opened"
    return describe(saved.architecture, saved.record)


def version(path: Path) -> tuple[int, int]:
    """Changes with the file, so that a retrained model is never stale."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size


def get(name: str, trusted: bool = True) -> Subject:
    """Only listed names open, so a request can never choose a path."""
    if name in shown:
        return shown[name]
    if (name not in known and name not in names()) or not (trusted or is_public(name)):
        raise InputError(f"There is no model called {name!r:.80}.")
    if not (path := known[name]).exists():
        raise InputError(f"The model {name} is no longer there.")
    with loading:
        return load(name, path, version(path))


@lru_cache(maxsize=16)
def load(name: str, path: Path, version: tuple[int, int]) -> Subject:
    with torch.inference_mode(False):
        return Subject(name, Model.load(path), Run(path.parent).examples)
