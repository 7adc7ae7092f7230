"""Gets a run ready: its data, its folder, and the model that it begins or goes on with."""

import io
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vae import checkpoint
from vae.config import NAMED_SETS
from vae.data.datasets import Dataset, load_dataset
from vae.errors import InputError
from vae.files import write_atomically
from vae.interface import Model
from vae.records import new_record
from vae.training.loop import new_model
from vae.training.plan import IN_MEMORY
from vae.training.run import Run, Settings
from vae.training.suiting import suit


def load_data(run: Run, settings: Settings, in_memory: Any = None) -> Dataset:
    source = settings.dataset if in_memory is None else in_memory
    return load_dataset(source, Path(settings.data_dir), settings.recipe.size)


def begin(run: Run, settings: Settings, data: Dataset) -> Settings:
    """Settles what was left open and writes it down. If that fails, the folder is left empty."""
    if run.settings.exists():
        raise InputError(f"{run.folder} already holds a run. Choose another --out.")
    own = settings.dataset not in NAMED_SETS
    source = run.own_data if settings.dataset == IN_MEMORY else Path(settings.dataset).expanduser()
    begun = replace(
        settings,
        recipe=suit(settings.preset, settings.recipe, data),
        dataset=str(source.resolve()) if own else settings.dataset,
        data_dir=str(Path(settings.data_dir).resolve()),
        threads=torch.get_num_threads(),
        fingerprint=data.fingerprint(),
        home=str(run.folder.resolve()),
    )
    try:
        write_atomically(run.found, "\n".join(data.notes).encode(errors="backslashreplace"))
        if own:  # The app shows these. They stay out of the checkpoint, which is safe to share.
            file, examples = io.BytesIO(), data.train[:2000]
            np.savez(file, images=examples.images.numpy(), labels=examples.labels.numpy())
            write_atomically(run.examples, file.getvalue())
        run.write_settings(begun)
    except BaseException:
        for path in (run.found, run.examples, run.own_data):
            path.unlink(missing_ok=True)
        raise
    return begun


def first_model(run: Run, settings: Settings, data: Dataset) -> tuple[Model, dict[str, Tensor]]:
    """The model, and the tensors that only resuming needs."""
    if run.state.exists():
        saved = checkpoint.read(run.state)
        with checkpoint.blaming(run.state):
            return Model.from_checkpoint(saved), saved.training
    model = new_model(settings.recipe, data.domain, data.train.images)
    if settings.start_from:
        weights = Model.load(Path(settings.start_from)).state_dict()
        # What was fitted to the old data's codes is fitted again at the end.
        stale = ("mixture.", "summary.")
        learned = {name: value for name, value in weights.items() if not name.startswith(stale)}
        model.load_state_dict(learned, strict=False)
    model.record = new_record(settings.preset, data.name, **asdict(settings.recipe))
    return model, {}
