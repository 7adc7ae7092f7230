"""vae train"""

import shlex
import signal
import sys
from argparse import Namespace

from vae.config import OWN
from vae.training.plan import CODE, plan


def run(options: Namespace) -> int:
    run, settings = plan(
        **{name: flag for name, flag in vars(options).items() if name != "command"}
    )
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    try:
        from vae.training.trainer import train

        train(run, settings)
    except (KeyboardInterrupt, OSError):
        if run.settings.exists():
            command = f"vae train --resume {shlex.quote(str(run.folder))}"
            for kind in CODE:
                if (name := getattr(options, kind) or "").startswith(OWN):
                    command += f" --{kind} FILE.py:{name.removeprefix(OWN)}"
            print(f"Stopped. Continue from the last save with: {command}", file=sys.stderr)
        raise
    return 0
