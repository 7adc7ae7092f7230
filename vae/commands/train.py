"""vae train"""

import shlex
import signal
import sys
from argparse import Namespace

from vae.errors import InputError, require_range
from vae.training.presets import PRESETS
from vae.training.run import Run, Settings


def plan(options: Namespace) -> tuple[Run, Settings]:
    """Checks every flag before any slow import or work."""
    given = {name: value for name, value in vars(options).items() if value is not None}
    del given["command"]
    if folder := given.pop("resume", None):
        if given:
            raise InputError("--resume takes no other flag: the run remembers its own.")
        return Run(folder), Run(folder).read_settings()
    preset, out = given.pop("preset", "quick"), given.pop("out", None)
    require_range("--threads", given.get("threads", 1), 1, 1024)
    place = {
        key: given.pop(key) for key in ("dataset", "data_dir", "device", "threads") if key in given
    }
    return Run.new(preset, out), Settings(preset, PRESETS[preset].override(**given), **place)


def run(options: Namespace) -> int:
    run, settings = plan(options)
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    try:
        from vae.training.trainer import train

        train(run, settings)
    except (KeyboardInterrupt, OSError):
        if run.settings.exists():
            command = f"vae train --resume {shlex.quote(str(run.folder))}"
            print(
                f"Stopped. Every finished epoch is saved. Continue with: {command}", file=sys.stderr
            )
        raise
    return 0
