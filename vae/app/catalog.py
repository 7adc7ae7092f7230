"""The models on offer, each loaded once for all visitors."""

import threading
from functools import lru_cache
from pathlib import Path

import torch

from vae import checkpoint
from vae.config import RUN_MODEL
from vae.errors import InputError
from vae.interface import Model
from vae.live.subject import Subject
from vae.training.run import RUNS, Run

DEFAULT = "mnist"

known: dict[str, Path] = {}
loading = threading.Lock()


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


def get(name: str) -> Subject:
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
def load(path: Path, version: tuple[int, int]) -> Subject:
    """`version` changes with the file, so a retrained model is never stale."""
    with torch.inference_mode(False):
        return Subject(Model.load(path), Run(path.parent).examples)
