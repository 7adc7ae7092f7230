"""Which pictures a model may be scored on: never one that it was trained on."""

from pathlib import Path

import numpy as np
import torch

from vae.config import NAMED
from vae.data.datasets import Dataset, load_dataset, load_held_out
from vae.data.found import LeftOut
from vae.errors import InputError
from vae.interface import Model
from vae.training.run import Run


def scoring_data(model: Model, run: Run, source: str | None, data_dir: str | None) -> Dataset:
    """The test split of the model's own data, or what `source` holds out, or else all of it."""
    settings = run.read_settings() if run.settings.exists() else None
    own = settings.dataset if settings else model.record["dataset"]
    place = Path(data_dir or (settings.data_dir if settings else "data"))
    if not settings and not source and own not in NAMED:
        raise InputError("A checkpoint does not say where its own pictures are. Give --dataset.")
    if source and not same_source(source, own):
        data = load_held_out(source, model.domain, place)
    elif settings and settings.format_1 and own not in NAMED:
        data = load_dataset(own, place, settings.recipe.size, format_1=True)
        if data.fingerprint() != settings.fingerprint:
            raise InputError(
                f"The pictures in {own} changed, and this run does not say which it was trained "
                "on. Give --dataset a folder of others."
            )
    else:
        data = load_dataset(own, place, like=model.domain)
    data.notes = [note for note in data.notes if isinstance(note, LeftOut)]
    if not data.by_position:
        seen = torch.isin(data.test.keys, trained_keys(run))
        if seen.all():
            raise InputError("The model was trained on every one of these pictures.")
        data.test = data.test[~seen]
        if seen.any():
            data.notes.append(f"Left out {int(seen.sum()):,} that the model was trained on.")
    return data


def same_source(a: str, b: str) -> bool:
    if a in NAMED or b in NAMED:
        return a == b
    return Path(a).resolve() == Path(b).resolve()


def trained_keys(run: Run) -> torch.Tensor:
    """Hashes of the pictures behind the run's model, if it has noted them."""
    return torch.from_numpy(np.load(run.trained) if run.trained.exists() else np.zeros(0, np.int64))
