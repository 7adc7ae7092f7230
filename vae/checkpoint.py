"""The checkpoint format: one safetensors file with one JSON header. See docs/checkpoints.md."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from vae.config import HOME, RUN_MODEL, Architecture, Domain, require_known_format
from vae.errors import InputError
from vae.files import write_atomically
from vae.models.model import VAE

FORMAT = 1
HEADER_KEY = "vae_lab"
TRAINING = "training."  # starts the names of tensors that only resuming needs


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(HOME.glob("checkpoints/*.safetensors"))}


def find(model: str | PathLike[str]) -> Path:
    if not isinstance(model, str | PathLike):
        raise InputError(f"A model is a name or a path, not a {type(model).__name__}.")
    path = bundled().get(model) if isinstance(model, str) else None
    path = path or Path(model).expanduser()
    if path.is_dir():
        path = path / RUN_MODEL
    if not path.is_file():
        raise InputError(
            f"There is no model at {path}. Give a .safetensors file, the folder of a finished "
            f"run, or a bundled name: {', '.join(bundled())}."
        )
    return path


def save(model: VAE, path: Path, training: dict[str, Tensor] | None = None) -> None:
    header = {
        "format": FORMAT,
        "architecture": asdict(model.architecture),
        "domain": asdict(model.domain),
        "record": model.record,
    }
    tensors = model.state_dict() | {TRAINING + name: t for name, t in (training or {}).items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(tensors, {HEADER_KEY: json.dumps(header)}))


def load(path: Path) -> VAE:
    """The model on the CPU, ready for inference."""
    return load_with_training(path)[0].eval().requires_grad_(False)


def load_with_training(path: Path) -> tuple[VAE, dict[str, Tensor]]:
    metadata, tensors = read(path)
    if HEADER_KEY not in metadata:
        raise InputError(f"{path.name} is a safetensors file, but not a VAE Lab checkpoint.")
    training = {
        name.removeprefix(TRAINING): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(TRAINING)
    }
    try:
        header = json.loads(metadata[HEADER_KEY])
        require_known_format(path.name, header["format"], FORMAT)
        with torch.random.fork_rng(devices=[]):  # loading leaves the caller's seed alone
            model = VAE(Architecture(**header["architecture"]), Domain(**header["domain"]))
        model.load_state_dict(tensors)
        model.record = dict(header["record"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged: its header and weights do not agree.") from error
    if not all(tensor.sum().isfinite() for tensor in tensors.values()):
        raise InputError(f"{path.name} is damaged: some of its weights are not numbers.")
    return model, training


def read(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            names = file.keys()
            return file.metadata() or {}, {name: file.get_tensor(name) for name in names}
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error}") from error
    except safetensors.SafetensorError as error:
        with path.open("rb") as start:
            opening = start.read(9)[8:]  # eight bytes of length, then the JSON header
        if opening in (b"{", b""):
            raise InputError(f"{path.name} is cut short or damaged. Copy it again.") from error
        raise InputError(
            f"{path.name} is not a VAE Lab checkpoint: it is not a safetensors file. "
            "Pickled .pt and .pth files are never opened, since they can run code."
        ) from error
