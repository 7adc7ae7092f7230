"""The one training job of this server: the command-line trainer in a process of its own."""

import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import psutil

from vae.config import PACKAGE
from vae.errors import InputError
from vae.training.run import Run

# The trainer ends with the server, even one that is killed, as nothing could stop it afterwards.
TRAINER = """
import os, sys, threading, psutil, vae.cli
server = psutil.Process(int(sys.argv[1]))
threading.Thread(target=lambda: (server.wait(), os._exit(1)), daemon=True).start()
vae.cli.main(sys.argv[2:])
"""


@dataclass
class Job:
    whole: Run  # the folder of its run, or of its sweep
    runs: list[Run]
    process: subprocess.Popen[bytes]
    output: IO[bytes]
    stopped: bool = False
    seen_to_begin: bool = False

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    @property
    def failed(self) -> bool:
        return not self.stopped and self.process.poll() not in (None, 0)

    @property
    def began(self) -> bool:
        """Whether it got past loading the data, even if its folder has been deleted since."""
        self.seen_to_begin |= self.runs[0].settings.exists() or self.process.poll() == 0
        return self.seen_to_begin

    def last_line(self) -> str:
        """Its error or, while a progress bar shows, that bar's percentage."""
        self.output.seek(max(0, self.output.seek(0, os.SEEK_END) - 4000))
        lines = self.output.read().decode(errors="replace").strip().splitlines()
        return lines[-1].strip() if lines else ""


current: Job | None = None
starting = threading.Lock()


def is_busy() -> bool:
    return current is not None and current.running


def require_idle() -> None:
    if is_busy():
        raise InputError("A run is already training. Stop it or let it finish first.")


def start(whole: Run, runs: list[Run], flags: list[str]) -> None:
    global current
    with starting:
        require_idle()
        output = tempfile.TemporaryFile("a+b")  # noqa: SIM115  (it lives as long as the job)
        # A core is left free, and the priority lowered, so that drawing stays smooth.
        threads = max(1, (psutil.cpu_count(logical=False) or 2) - 1)
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        settings = {
            "OMP_NUM_THREADS": str(threads),
            "PYTHONPATH": path,
            "TQDM_MININTERVAL": "0.5",
            "TQDM_BAR_FORMAT": "{percentage:.0f}",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }
        process = subprocess.Popen(
            # With -P, it is not a vae.py that lies in the working folder.
            [sys.executable, "-P", "-c", TRAINER, str(os.getpid()), "train", *flags],
            stdout=output,
            stderr=output,
            env=os.environ | settings,
        )
        with suppress(psutil.Error):
            psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        current = Job(whole, runs, process, output)


def stop() -> None:
    """A kill is safe, since the trainer's files are written atomically."""
    if current and current.running:
        current.stopped = True
        current.process.kill()
        current.process.wait()
        current.whole.release()
