"""Takes a run from its settings to its verdict, saving a resumable state along the way."""

import math
import time
from dataclasses import replace
from itertools import accumulate
from typing import Any

import torch
from filelock import FileLock, Timeout
from torch import Tensor

from vae import checkpoint, report
from vae.analysis import fidelity
from vae.data.datasets import Dataset
from vae.data.splits import Split
from vae.devices import choose_device, tune_cpu
from vae.errors import InputError, TrainingFailed
from vae.evaluation import evaluate
from vae.files import release
from vae.interface import Model
from vae.records import Figures, Verdict, failed, terms
from vae.training import figures, start, verdict
from vae.training.calibration import calibrate
from vae.training.loop import Scorer, train_stretch
from vae.training.optimizer import Optimizer
from vae.training.progress import Progress, line, new_row, write_metrics
from vae.training.recipe import Recipe
from vae.training.recorder import Recorder
from vae.training.run import RUNS, Run, Settings, write_json
from vae.training.schedule import schedule

VALIDATED, TESTED = 2000, 10_000  # pictures, at most


def train(run: Run, settings: Settings, in_memory: Any = None) -> Model:
    """Starts the run, or continues it if `settings` are the ones it saved."""
    try:
        require_unfinished(run)
        start.require_code(settings.recipe)
        device = choose_device(settings.device)
        tune_cpu(settings.threads)
        data = start.load_data(run, settings, in_memory)
        print(*data.notes, sep="\n")
        run.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(run.lock, timeout=1), torch.enable_grad():
            if settings.fingerprint is None:
                settings = start.begin(run, settings, data)
            elif settings.fingerprint != data.fingerprint():
                raise InputError(f"The pictures in {settings.dataset} changed since the run began.")
            print(f"Training {run.folder} ({device}): {settings.recipe.describe()}", flush=True)
            return finish(run, settings, data, *fit(run, settings, data, device))
    except Timeout:
        raise InputError(f"Another process is training {run.folder}.") from None
    finally:
        if run.folder.parent == RUNS:  # a name that was reserved but never used
            release(run.folder)
            release(RUNS)


def require_unfinished(run: Run) -> None:
    if run.model.exists():
        raise InputError(
            f"{run.folder} is already finished; its model is {run.model}. "
            "To train it further, use --start-from."
        )
    if (said := run.read_verdict()) and failed(said):
        raise failure(said)


def fit(run: Run, settings: Settings, data: Dataset, device: torch.device) -> tuple[Model, Tensor]:
    """Returns the model, with a row for each stretch in its record, and every step's loss."""
    model, saved = start.first_model(run, settings, data)
    optimizer = Optimizer(model.to(device), settings.recipe)
    losses = saved.pop("losses", torch.empty(0))
    for name, tensor in saved.items():
        optimizer.tensors()[name].copy_(tensor)
    history = model.record["history"]
    train = Split(data.train.images.to(device), data.train.labels.to(device), data.train.keys)
    stretches = schedule(settings.recipe, len(train))
    shown = [0, *accumulate(stretch.pictures for stretch in stretches)]
    recorder = Recorder(run.film, model, train, stretches, len(losses))
    with Progress(run, shown[len(history)], shown[-1]) as progress:
        for stretch in stretches[len(history) :]:
            started, watchers = time.perf_counter(), (progress.advance, recorder.after_step)
            training = train_stretch(model, optimizer, stretch, train, *watchers)
            losses = torch.cat([losses, training["loss"]])
            validation = validate(model, stretch.recipe, data)
            if not math.isfinite(sum(terms(validation).values(), float(losses.mean()))):
                how = f"by {stretch.unit} {stretch.done}: the loss is no longer a number"
                conclude(run, verdict.diverged(settings.recipe, how))
            epoch = shown[len(history) + 1] / len(train)
            psnr = fidelity.model_psnr(model, data.validation.images[:256])
            row = new_row(epoch, training, validation, psnr, recorder.active())
            history.append(row | {"seconds": time.perf_counter() - started})
            figures.write_sheet(run, model, data, f"{stretch.unit}-{stretch.done:03}")
            recorder.save()
            resumable = optimizer.tensors() | {"losses": losses}
            checkpoint.write(run.state, replace(model.to_checkpoint(), training=resumable))
            write_metrics(run, history)
            progress.write(line(stretch, row, validation))
    return model.cpu().eval().requires_grad_(False), losses


def validate(model: Model, recipe: Recipe, data: Dataset) -> Figures:
    images = data.validation.images[:VALIDATED]
    score = Scorer(recipe, len(images), float(data.domain.light_background))
    return evaluate(model, images, recipe.binarize, score=score)


def finish(run: Run, settings: Settings, data: Dataset, model: Model, losses: Tensor) -> Model:
    recipe = settings.recipe
    history, model.record["history"] = model.record["history"], []
    write_metrics(run, history)
    figures.write_curves(run, history, losses)
    first, last = float(losses[0]), history[-1]["train_loss"]
    if last > first + max(abs(first), model.offset.numel()):
        conclude(run, verdict.diverged(recipe, f"as its loss rose from {first:.4g} to {last:.4g}"))
    calibrate(model, data, recipe.seed)
    held_out = data.test.images[:TESTED]
    test = evaluate(
        model, held_out, recipe.binarize, score=Scorer(replace(recipe, corrupt=None), len(held_out))
    )
    # It depends on beta and the like, so it would invite wrong comparisons.
    del test["loss"]  # type: ignore[typeddict-item]
    protocol = report.protocol(test, recipe.architecture.conditional)
    print(report.block(f"\nTest split of {data.name}: {protocol}", report.table(test)))
    measured = fidelity.measure(model, data.train.images, held_out)
    said = verdict.judge(settings, len(losses), history[-1], measured)
    heading = f"PSNR of {measured['pictures']:,} test pictures; higher is better"
    print(report.block(heading, report.fidelity_table(said)))
    model.record.update({"test": test, "verdict": said})
    figures.write_pictures(run, model, data)
    conclude(run, said)
    model.save(run.model)
    model.examples = data.examples
    print(said["summary"], *said["remarks"], f"Saved {run.model}", sep="\n")
    return model


def conclude(run: Run, said: Verdict) -> None:
    write_json(run.verdict, said)
    if failed(said):
        raise failure(said)


def failure(said: Verdict) -> TrainingFailed:
    return TrainingFailed(" ".join([said["summary"], *said["remarks"]]))
