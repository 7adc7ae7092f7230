"""Gets a run ready: its data, its folder, and the model that it begins or goes on with."""

import io
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vae import checkpoint
from vae.config import NAMED, code_is_needed
from vae.data.datasets import Dataset, load_dataset, save_dataset
from vae.devices import seeded
from vae.errors import InputError, require_choice
from vae.files import write_atomically
from vae.interface import Model
from vae.models.networks import NETWORKS
from vae.models.objectives import OBJECTIVES
from vae.pictures.pixels import to_pixels
from vae.records import new_record
from vae.training.held_out import trained_keys
from vae.training.loop import Scorer, new_model
from vae.training.plan import IN_MEMORY
from vae.training.recipe import Recipe
from vae.training.run import Run, Settings
from vae.training.suiting import suit


def require_code(recipe: Recipe) -> None:
    if recipe.architecture.network not in NETWORKS:
        raise code_is_needed("network", recipe.architecture.network)
    if "objective" in recipe.own_code() and recipe.objective not in OBJECTIVES:
        raise code_is_needed("objective", recipe.objective)
    require_choice("--objective", recipe.objective, OBJECTIVES)


def load_data(run: Run, settings: Settings, in_memory: Any = None) -> Dataset:
    source, data_dir = settings.dataset if in_memory is None else in_memory, Path(settings.data_dir)
    if settings.start_from and not settings.format_1:
        before = checkpoint.read(run.state if run.state.exists() else Path(settings.start_from))
        return load_dataset(source, data_dir, like=before.domain)
    return load_dataset(source, data_dir, settings.recipe.size, format_1=settings.format_1)


def begin(run: Run, settings: Settings, data: Dataset) -> Settings:
    """Settles what was left open and writes it down. If that fails, the folder is left empty."""
    if run.settings.exists():
        raise InputError(f"{run.folder} already holds a run. Choose another --out.")
    own = settings.dataset not in NAMED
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
    rehearse(begun.recipe, data)
    try:
        write_atomically(run.found, "\n".join(data.notes).encode(errors="backslashreplace"))
        if settings.dataset == IN_MEMORY:
            save_dataset(data, run.own_data)
        if own:
            note_pictures(run, settings, data)
        run.write_settings(begun)
    except BaseException:
        for path in (run.found, run.examples, run.trained, run.own_data):
            path.unlink(missing_ok=True)
        raise
    return begun


def rehearse(recipe: Recipe, data: Dataset) -> None:
    """One pass through the user's code, so that a slip in it does not use up the run's folder."""
    if recipe.own_code():
        with seeded(0):
            model, batch = new_model(recipe, data.domain, data.train.images), data.train[:5]
            Scorer(recipe, len(data.train))(model.given(batch.labels), to_pixels(batch.images))


def note_pictures(run: Run, settings: Settings, data: Dataset) -> None:
    """Examples for the app, and hashes for `vae evaluate`. Neither goes into the checkpoint."""
    file, examples = io.BytesIO(), data.examples
    np.savez(file, images=examples.images.numpy(), labels=examples.labels.numpy())
    write_atomically(run.examples, file.getvalue())
    file, keys = io.BytesIO(), data.train.keys
    if settings.start_from:
        keys = torch.cat([keys, trained_keys(Run(Path(settings.start_from).parent))])
    np.save(file, keys.unique().numpy())
    write_atomically(run.trained, file.getvalue())


def first_model(run: Run, settings: Settings, data: Dataset) -> tuple[Model, dict[str, Tensor]]:
    """The model, and the tensors that only resuming needs."""
    if run.state.exists():
        saved = checkpoint.read(run.state)
        with checkpoint.blaming(run.state):
            return Model.from_checkpoint(saved), saved.training
    model = new_model(settings.recipe, data.domain, data.train.images)
    if settings.start_from:
        before = Model.load(Path(settings.start_from))
        if before.architecture.conditional and before.domain.classes != data.domain.classes:
            raise InputError("A conditional model can go on only with the classes that it has.")
        weights = before.state_dict()
        # What was fitted to the old data's codes is fitted again at the end.
        stale = ("mixture.", "summary.")
        learned = {name: value for name, value in weights.items() if not name.startswith(stale)}
        model.load_state_dict(learned, strict=False)
    model.record = new_record(settings.preset, data.name, **asdict(settings.recipe))
    model.record["test_data"] = zlib.crc32(data.test.images.contiguous().numpy().data)
    return model, {}
