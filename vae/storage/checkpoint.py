"""The checkpoint format: one safetensors file with one JSON header. See docs/checkpoints.md."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from vae.config import HOME, RUN_MODEL, Architecture, Domain
from vae.errors import InputError
from vae.storage import describe
from vae.storage.files import write_atomically
from vae.storage.migrations import FORMAT, current_checkpoint
from vae.storage.records import Record, new_record

HEADER_KEY = "vae_lab"
TRAINING = "training."  # starts the names of tensors that only resuming needs


@dataclass
class Checkpoint:
    architecture: Architecture
    domain: Domain
    record: Record
    tensors: dict[str, Tensor]
    training: dict[str, Tensor] = field(default_factory=dict)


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


def write(path: Path, saved: Checkpoint) -> None:
    header = {
        "format": FORMAT,
        "architecture": asdict(saved.architecture),
        "domain": asdict(saved.domain),
        "record": saved.record,
    }
    tensors = saved.tensors | {TRAINING + name: t for name, t in saved.training.items()}
    # Copies, since safetensors refuses tied weights.
    tensors = {name: t.to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    write_atomically(path, safetensors.torch.save(tensors, {HEADER_KEY: json.dumps(header)}))


def read(path: Path) -> Checkpoint:
    """A file of any released format, as the current one."""
    metadata, tensors = read_safetensors(path)
    if HEADER_KEY not in metadata:
        raise InputError(f"{path.name} is a safetensors file, but not a VAE Lab checkpoint.")
    with blaming(path):
        header, tensors = current_checkpoint(path.name, json.loads(metadata[HEADER_KEY]), tensors)
        record = new_record()
        record.update(header["record"])
        saved = Checkpoint(
            Architecture(**header["architecture"]), Domain(**header["domain"]), record, {}
        )
        describe.about(saved.architecture, record)  # an odd record fails here, not on a page
    for name, tensor in tensors.items():
        part = saved.training if name.startswith(TRAINING) else saved.tensors
        part[name.removeprefix(TRAINING)] = tensor
    if not all(tensor.sum().isfinite() for tensor in saved.tensors.values()):
        raise InputError(f"{path.name} is damaged: some of its weights are not numbers.")
    return saved


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """For code that can fail only because of what the file holds."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged: its header and weights do not agree.") from error


def read_safetensors(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            names = file.keys()
            # Cloned, or the file would stay mapped, and Windows could not replace it.
            return file.metadata() or {}, {name: file.get_tensor(name).clone() for name in names}
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be read: {error.strerror or 'it is not there'}."
        ) from error
    except safetensors.SafetensorError as error:
        with path.open("rb") as start:
            opening = start.read(9)[8:]  # eight bytes of length, then the JSON header
        if opening in (b"{", b""):
            raise InputError(f"{path.name} is cut short or damaged. Copy it again.") from error
        raise InputError(
            f"{path.name} is not a VAE Lab checkpoint: it is not a safetensors file. "
            "Pickled .pt and .pth files are never opened, since they can run code."
        ) from error
