"""A data set in one .npz file, splits and all, so that a run on data in memory can be resumed."""

import io
import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vae.config import Domain
from vae.data.files import File
from vae.data.formats import npz_entries
from vae.data.found import ROLES
from vae.data.splits import NO_CLASS, Dataset, Split
from vae.errors import InputError
from vae.storage.files import write_atomically
from vae.text import short

HEADER = "vae_lab"
PARTS = ("images", "labels", "keys")


def save_dataset(data: Dataset, path: str | PathLike[str]) -> None:
    header = {"name": data.name, "domain": asdict(data.domain), "by_position": data.by_position}
    arrays: dict[str, Any] = {HEADER: np.array(json.dumps(header))}
    for role, split in zip(ROLES, data.splits, strict=True):
        arrays |= {f"{role}_{part}": getattr(split, part).numpy() for part in PARTS}
    file = io.BytesIO()
    np.savez(file, **arrays)
    write_atomically(Path(path), file.getvalue())


def read_saved(path: Path) -> Dataset | None:
    """None for an .npz file that `save_dataset` did not write."""
    entries = npz_entries(File.at(path))
    if HEADER not in entries:
        return None
    damaged = InputError(f"{short(path.name)} is damaged: its header and arrays do not agree.")
    try:
        header = json.loads(entries[HEADER].load().item())
        train, validation, test = (
            Split(*(torch.from_numpy(entries[f"{role}_{part}"].load()) for part in PARTS))
            for role in ROLES
        )
        domain, by_position = Domain(**header["domain"]), header["by_position"]
        data = Dataset(header["name"], domain, train, validation, test, [], by_position)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise damaged from error
    for split in data.splits:
        known = (split.labels >= NO_CLASS) & (split.labels < max(1, len(domain.classes)))
        if split.images.shape != (*split.labels.shape, *domain.shape) or not known.all():
            raise damaged
    return data
