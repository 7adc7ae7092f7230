"""vae train"""

import signal
import sys
from argparse import Namespace

from vae.errors import TrainingFailed
from vae.files import command_line, release
from vae.training import sweep
from vae.training.plan import plan
from vae.training.run import Run, Settings


def run(options: Namespace) -> int:
    variants = sweep.variants(
        {name: flag for name, flag in vars(options).items() if name != "command"}
    )
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    if len(variants) == 1:
        train_one(*plan(**variants[""]))
        return 0
    folder, runs = sweep.plan_sweep(variants)
    try:
        for one, settings in runs:
            try:
                train_one(one, settings)
            except TrainingFailed as error:  # the others may still be worth having
                print(f"error: {one.folder.name}: {error}", file=sys.stderr)
    finally:
        release(folder)
    if finished := [one for one, _ in runs if one.model.exists()]:
        from vae.training.sweep_figure import write_figure

        write_figure(folder / "sweep.png", finished)
        print(f"\nCompared {len(finished)} of {len(runs)} runs in {folder / 'sweep.png'}")
    return 0 if len(finished) == len(runs) else 2


def train_one(run: Run, settings: Settings) -> None:
    try:
        from vae.training.trainer import train

        train(run, settings)
    except (KeyboardInterrupt, OSError):
        if run.settings.exists():
            command = command_line("vae", "train", "--resume", str(run.folder))
            for kind, name in settings.recipe.own_code().items():
                command += f" --{kind} FILE.py:{name}"
            print(f"Stopped. Continue from the last save with: {command}", file=sys.stderr)
        raise
