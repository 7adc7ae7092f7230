"""Takes a run from its settings to its verdict, saving a resumable state along the way."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from vae.analysis import fidelity
from vae.data.datasets import Dataset
from vae.data.splits import Split
from vae.devices import choose_device, tuned
from vae.errors import InputError, TrainingFailed
from vae.evaluation import Score, evaluate
from vae.interface import Model
from vae.models.model import Pass
from vae.models.objectives import Terms
from vae.storage import checkpoint, describe
from vae.storage.records import Verdict, failed, terms
from vae.training import figures, start, verdict
from vae.training.film import Recorder
from vae.training.finish import TESTED, finish
from vae.training.loop import compute_loss, forward_pass, train_interval
from vae.training.optimizer import Optimizer
from vae.training.progress import Progress, line, new_row, write_metrics
from vae.training.recipe import Recipe
from vae.training.run import Run, Settings, write_json
from vae.training.schedule import schedule
from vae.training.settings import in_words

VALIDATED = 2000  # pictures, at most


def train(run: Run, settings: Settings, in_memory: Any = None) -> Model:
    """Starts the run, or continues it if `settings` are the ones it saved."""
    require_unfinished(run)
    with begun(run, {run: settings}, in_memory) as (data, runs):
        return complete(run, runs[run], data)


@contextmanager
def begun(
    whole: Run, runs: dict[Run, Settings], in_memory: Any = None
) -> Iterator[tuple[Dataset, dict[Run, Settings]]]:
    """Reads the data that the runs share, and gives each its folder before the first one trains."""
    run, settings = next(iter(runs.items()))
    try:
        start.require_code(settings.recipe)
        choose_device(settings.device)
        with tuned(settings.threads), torch.enable_grad():
            data = start.load_data(run, settings, in_memory)
            print(*data.notes, sep="\n")
            if settings.fingerprint is None:
                runs = {run: start.prepare(run, settings, data) for run, settings in runs.items()}
                for run, settings in runs.items():
                    start.begin(run, settings, data)
            elif settings.fingerprint != data.fingerprint():
                raise InputError(f"The pictures in {settings.dataset} changed since the run began.")
            yield data, runs
    finally:
        whole.release()


def complete(run: Run, settings: Settings, data: Dataset) -> Model:
    with run.locked():
        require_unfinished(run)
        device = choose_device(settings.device)
        print(f"Training {run.folder} ({device}): {in_words(settings.recipe)}", flush=True)
        return conclude(run, settings, data, *fit(run, settings, data, device))


def require_unfinished(run: Run) -> None:
    if run.model.exists():
        raise InputError(
            f"{run.folder} is already finished; its model is {run.model}. "
            "To train it further, use --start-from."
        )
    if (said := run.read_verdict()) and failed(said):
        raise failure(said)


def fit(run: Run, settings: Settings, data: Dataset, device: torch.device) -> tuple[Model, Tensor]:
    """Returns the model, with a row for each interval in its record, and every step's loss."""
    if run.state.exists():
        state = checkpoint.read(run.state)
        with checkpoint.blaming(run.state):
            model, saved = Model.from_checkpoint(state), state.training
    else:
        model, saved = start.first_model(settings, data), {}
    optimizer = Optimizer(model.to(device), settings.recipe)
    losses = saved.pop("losses", torch.empty(0))
    for name, tensor in saved.items():
        optimizer.tensors()[name].copy_(tensor)
    history, validating = model.record["history"], data.validation.images[:VALIDATED]
    train = Split(data.train.images.to(device), data.train.labels.to(device), data.train.keys)
    intervals = schedule(settings.recipe, len(train))
    shown = [0, *accumulate(interval.pictures for interval in intervals)]
    recorder = Recorder(run.film, model, train, intervals, len(losses))
    with Progress(run, shown[len(history)], shown[-1]) as progress:
        for interval in intervals[len(history) :]:
            started, watchers = time.perf_counter(), (recorder.after_step, progress.advance)
            training = train_interval(model, optimizer, interval, train, *watchers)
            losses = torch.cat([losses, training["loss"]])
            score = scored_by(interval.recipe, len(validating))
            validation = evaluate(model, validating, interval.recipe.binarize, score=score)
            if not math.isfinite(sum(terms(validation).values(), float(losses.mean()))):
                how = f"by {interval.unit} {interval.done}: the loss is no longer a number"
                write_verdict(run, verdict.diverged(settings.recipe, how))
            epoch = shown[len(history) + 1] / len(train)
            psnr = fidelity.model_psnr(model, data.validation.images[:256])
            row = new_row(epoch, training, validation, psnr, recorder.active())
            history.append(row | {"seconds": time.perf_counter() - started})
            figures.write_sheet(run, model, data, f"{interval.unit}-{interval.done:03}")
            recorder.save()
            resumable = optimizer.tensors() | {"losses": losses}
            checkpoint.write(run.state, replace(model.to_checkpoint(), training=resumable))
            write_metrics(run, history)
            progress.write(line(interval, row, validation))
    optimizer.zero_grad()
    return model.cpu().eval().requires_grad_(False), losses


def scored_by(recipe: Recipe, pictures: int) -> Score:
    """Held-out pictures get the terms of training, but not its labels."""

    def score(model: Model, x: Tensor) -> tuple[Pass, Terms]:
        step = forward_pass(model, x, None, recipe)
        return step, compute_loss(model, step, x, recipe, pictures)

    return score


def conclude(run: Run, settings: Settings, data: Dataset, model: Model, losses: Tensor) -> Model:
    recipe = settings.recipe
    history, model.record["history"] = model.record["history"], []
    write_metrics(run, history)
    figures.write_curves(run, history, losses)
    first, last = float(losses[0]), history[-1]["train_loss"]
    if last > first + max(abs(first), model.offset.numel()):
        write_verdict(
            run, verdict.diverged(recipe, f"as its loss rose from {first:.4g} to {last:.4g}")
        )
    score = scored_by(replace(recipe, corrupt=None), min(TESTED, len(data.test)))
    test, measured = finish(model, data, recipe.seed, recipe.binarize, score)
    said = model.record["verdict"] = verdict.judge(settings, len(losses), history[-1], measured)
    protocol = describe.protocol(test, model.architecture)
    print(describe.block(f"\nTest split of {data.name}: {protocol}", describe.table(test)))
    heading = f"PSNR of {measured['pictures']:,} test pictures; higher is better"
    print(describe.block(heading, describe.fidelity_table(said)))
    figures.write_pictures(run, model, data)
    write_verdict(run, said)
    model.save(run.model)
    print(said["summary"], *said["remarks"], f"Saved {run.model}", sep="\n")
    return model


def write_verdict(run: Run, said: Verdict) -> None:
    write_json(run.verdict, said)
    if failed(said):
        raise failure(said)


def failure(said: Verdict) -> TrainingFailed:
    return TrainingFailed(" ".join([said["summary"], *said["remarks"]]))
