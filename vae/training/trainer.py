"""Takes a run from its settings to its checkpoint, saving a resumable state after each epoch."""

import io
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from vae import checkpoint, evaluation
from vae.data.datasets import NAMED, Dataset, load_dataset
from vae.devices import choose_device, tune_cpu
from vae.errors import InputError
from vae.files import write_atomically
from vae.models.model import VAE
from vae.training import figures
from vae.training.calibration import calibrate
from vae.training.loop import new_model, require_finite, train_epoch
from vae.training.optimizer import Optimizer
from vae.training.progress import Progress, epoch_line, epoch_row, loss_columns, write_metrics
from vae.training.run import Run, Settings


def train(run: Run, settings: Settings) -> VAE:
    """Starts the run, or continues it if `settings` are the ones it saved."""
    if run.model.exists():
        raise InputError(f"{run.folder} is already finished; its model is {run.model}.")
    device = choose_device(settings.device)
    tune_cpu(settings.threads)
    data = load_dataset(settings.dataset, Path(settings.data_dir), settings.recipe.size)
    for note in data.notes:
        print(note)
    run.epoch_picture(1).parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(run.folder / ".lock", blocking=False):
            if settings.fingerprint is None:
                begin(run, settings, data)
            elif settings.fingerprint != data.fingerprint():
                raise InputError(f"The pictures in {settings.dataset} changed since the run began.")
            return finish(run, settings, data, *run_epochs(run, settings, data, device))
    except Timeout:
        raise InputError(f"Another process is training {run.folder}.") from None


def begin(run: Run, settings: Settings, data: Dataset) -> None:
    if run.settings.exists():
        raise InputError(f"{run.folder} already holds a run. Choose another --out.")
    if settings.dataset not in NAMED:
        # The app shows these. They stay out of the checkpoint, which is safe to share.
        file, examples = io.BytesIO(), data.train[:2000]
        np.savez(file, images=examples.images.numpy(), labels=examples.labels.numpy())
        write_atomically(run.examples, file.getvalue())
        settings = replace(settings, dataset=str(Path(settings.dataset).resolve()))
    data_dir, threads = str(Path(settings.data_dir).resolve()), torch.get_num_threads()
    run.write_settings(
        replace(settings, data_dir=data_dir, threads=threads, fingerprint=data.fingerprint())
    )


def run_epochs(
    run: Run, settings: Settings, data: Dataset, device: torch.device
) -> tuple[VAE, torch.Tensor]:
    """Returns the model, with a row for each epoch in its record, and every step's losses."""
    recipe = settings.recipe
    if run.state.exists():
        model, saved = checkpoint.load_with_training(run.state)
    else:
        model, saved = new_model(recipe, data.domain, data.train.images), {}
        model.record = {"preset": settings.preset, "recipe": asdict(recipe), "dataset": data.name}
    optimizer = Optimizer(model.to(device), recipe)
    steps = saved.pop("losses", torch.empty(0, 2))
    for name, tensor in saved.items():
        optimizer.tensors()[name].copy_(tensor)
    history, images = model.record.setdefault("history", []), data.train.images.to(device)
    size = "x".join(map(str, data.domain.shape))
    print(f"Training {run.folder} on {len(images):,} pictures of {size} ({device})")
    with Progress(run, len(history) * len(images), recipe.all_epochs * len(images)) as progress:
        for epoch in range(len(history), recipe.all_epochs):
            started = time.perf_counter()
            losses = train_epoch(model, optimizer, recipe, images, epoch, progress.advance)
            steps = torch.cat([steps, losses])
            validation = evaluation.evaluate(model, data.validation.images, recipe.binarize)
            require_finite(torch.tensor(list(loss_columns(validation).values())), recipe, epoch)
            history.append(epoch_row(epoch + 1, losses, validation, time.perf_counter() - started))
            figures.write_epoch(run, model, data, epoch + 1)
            checkpoint.save(model, run.state, optimizer.tensors() | {"losses": steps})
            write_metrics(run, history)
            progress.write(epoch_line(history[-1], recipe.all_epochs))
    return model.cpu().eval().requires_grad_(False), steps


def finish(run: Run, settings: Settings, data: Dataset, model: VAE, steps: torch.Tensor) -> VAE:
    history = model.record.pop("history")  # its timings would make equal runs' files differ
    calibrate(model, data, settings.recipe.seed)
    test = evaluation.evaluate(model, data.test.images, settings.recipe.binarize)
    model.record["test"] = test
    write_metrics(run, history)
    figures.write_final(run, model, data, history, steps)
    checkpoint.save(model, run.model)
    print(f"\n{evaluation.report(test, data.name)}\nSaved {run.model}")
    return model
