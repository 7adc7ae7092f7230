"""Gets a run ready: its data, its folder, and the model that it begins with."""

import io
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vae.config import NAMED, Domain, code_is_needed
from vae.data.datasets import Dataset, load_dataset, save_dataset
from vae.devices import seeded
from vae.errors import InputError, require_choice
from vae.interface import Model
from vae.models.layers import Stack
from vae.models.networks import NETWORKS
from vae.models.objectives import OBJECTIVES
from vae.pictures.pixels import to_pixels
from vae.storage import checkpoint
from vae.storage.files import write_atomically
from vae.storage.records import new_record
from vae.training.held_out import trained_keys
from vae.training.loop import compute_loss, forward_pass
from vae.training.recipe import Recipe
from vae.training.run import Run, Settings
from vae.training.settings import IN_MEMORY, settle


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


def prepare(run: Run, settings: Settings, data: Dataset) -> Settings:
    """Settles what was left open and tries it, so that a slip does not use up the run's folder."""
    own = settings.dataset not in NAMED
    source = run.own_data if settings.dataset == IN_MEMORY else Path(settings.dataset).expanduser()
    settings = replace(
        settings,
        recipe=settle(settings, data),
        dataset=str(source.resolve()) if own else settings.dataset,
        data_dir=str(Path(settings.data_dir).resolve()),
        threads=torch.get_num_threads(),
        fingerprint=data.fingerprint(),
        home=str(run.folder.resolve()),
    )
    if settings.start_from or settings.recipe.own_code():
        with seeded(0):
            model, batch = first_model(settings, data), data.train[:5]
            x = to_pixels(batch.images)
            step = forward_pass(model, x, batch.labels, settings.recipe)
            compute_loss(model, step, x, settings.recipe, len(data.train))
    return settings


def begin(run: Run, settings: Settings, data: Dataset) -> None:
    """Writes down all that resuming needs. If that fails, the folder is left empty."""
    with run.locked():
        if run.settings.exists():
            raise InputError(f"{run.folder} already holds a run. Choose another --out.")
        try:
            for path in (run.examples, run.trained):
                path.unlink(missing_ok=True)
            run.write_notes(data.notes)
            if Path(settings.dataset) == run.own_data.resolve():
                save_dataset(data, run.own_data)
            if settings.dataset not in NAMED:
                note_pictures(run, settings, data)
            run.write_settings(settings)
        except BaseException:
            for path in run.preparations():
                path.unlink(missing_ok=True)
            raise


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


def first_model(settings: Settings, data: Dataset) -> Model:
    model = new_model(settings.recipe, data.domain, data.train.images)
    if settings.start_from:
        before = Model.load(Path(settings.start_from))
        if before.decoder_classes != model.decoder_classes:
            raise InputError("A conditional model can go on only with the classes that it has.")
        # What was fitted to the old data's codes is fitted again at the end.
        stale, weights = ("mixture.", "summary."), before.state_dict()
        learned = {name: value for name, value in weights.items() if not name.startswith(stale)}
        model.load_state_dict(learned, strict=False)
    model.record = new_record(settings.preset, data.name, **asdict(settings.recipe))
    return model


def new_model(recipe: Recipe, domain: Domain, images: Tensor) -> Model:
    with seeded(recipe.seed):
        model = Model(recipe.architecture, domain)
    if isinstance(model.encoder, Stack):  # our own networks; a user's starts as they wrote it
        weights = (*model.encoder.parameters(), *model.decoder.parameters())
        *hidden, _ = (weight for weight in weights if weight.ndim > 1)
        for weight in hidden:
            weight.detach().mul_(recipe.architecture.gain)
        if recipe.start_narrow:
            model.latent_kind.start_narrow(model.encoder.last_bias)
    average = to_pixels(images[:2048]).mean(0)
    if recipe.start_at_mean:
        start_at = getattr(model.decoder, "start_at", model.offset.copy_)  # see interop/adapters.py
        start_at(average.logit(eps=0.02 if recipe.centre_input else 1e-3))
    if recipe.centre_input:
        model.centre.copy_(average)
    return model
