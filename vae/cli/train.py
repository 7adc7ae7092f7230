"""vae train"""

import signal
import sys
from argparse import Namespace

from vae.devices import tune_process
from vae.errors import TrainingFailed
from vae.storage.files import command_line
from vae.training import figures, trainer
from vae.training.run import Run, Settings
from vae.training.sweep import plan_runs


def run(options: Namespace) -> int:
    whole, runs = plan_runs(**vars(options) | {"command": None})
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    tune_process()
    try:
        if whole not in runs:
            return sweep(whole, runs)
        trainer.train(whole, runs[whole])
        return 0
    except (KeyboardInterrupt, OSError):
        if any(one.settings.exists() for one in runs):
            command = command_line("vae", "train", "--resume", str(whole.folder))
            for part, name in next(iter(runs.values())).recipe.own_code().items():
                command += f" --{part} FILE.py:{name}"
            print(f"Stopped. Continue from the last save with: {command}", file=sys.stderr)
        raise


def sweep(whole: Run, planned: dict[Run, Settings]) -> int:
    with trainer.begun(whole, planned) as (data, runs):
        for one, settings in runs.items():
            try:
                if not one.model.exists():
                    trainer.complete(one, settings, data)
            except TrainingFailed as error:  # the others may still be worth having
                print(f"error: {one.folder.name}: {error}", file=sys.stderr)
    if finished := [one for one in runs if one.model.exists()]:
        figures.write_comparison(path := whole.folder / "sweep.png", finished)
        print(f"\nCompared {len(finished)} of {len(runs)} runs in {path}")
    return 0 if len(finished) == len(runs) else 2
