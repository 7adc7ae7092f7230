"""The one training job of this server: the command-line trainer in a process of its own."""

import os
import re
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
from vae.files import release
from vae.training.run import Run


@dataclass
class Job:
    run: Run
    process: subprocess.Popen[bytes]
    output: IO[bytes]
    stopped: bool = False

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def last_line(self) -> str:
        """What it said last: its error, or a progress bar."""
        self.output.seek(max(0, self.output.seek(0, os.SEEK_END) - 4000))
        lines = self.output.read().decode(errors="replace").strip().splitlines()
        return lines[-1].strip().removeprefix("error: ") if lines else ""

    def file_percent(self) -> int | None:
        """How far the download of a file has come."""
        bar = re.search(r"(\d+)%\|", self.last_line())
        return min(int(bar[1]), 100) if bar else None

    @property
    def began(self) -> bool:
        """Whether it got past loading the data."""
        self.output.seek(0)
        return b"\nTraining " in self.output.read(1 << 20)

    @property
    def failed(self) -> bool:
        return not self.stopped and self.process.poll() not in (None, 0)


current: Job | None = None
starting = threading.Lock()


def is_busy() -> bool:
    return current is not None and current.running


def start(run: Run, flags: list[str]) -> None:
    global current
    with starting:
        if is_busy():
            raise InputError("A run is already training. Stop it or let it finish first.")
        output = tempfile.TemporaryFile("a+b")  # noqa: SIM115  (it lives as long as the job)
        # A core is left free, and the priority lowered, so that drawing stays smooth.
        threads = max(1, (psutil.cpu_count(logical=False) or 2) - 1)
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        settings = {
            "OMP_NUM_THREADS": str(threads),
            "PYTHONPATH": path,
            "TQDM_MININTERVAL": "0.5",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "vae", "train", *flags],  # -P: not a vae.py that lies here
            stdout=output,
            stderr=output,
            env=os.environ | settings,
        )
        with suppress(psutil.Error):
            psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        current = Job(run, process, output)


def stop() -> None:
    """A kill is safe, since the trainer's files are written atomically."""
    if current and current.running:
        current.stopped = True
        current.process.kill()
        current.process.wait()
        release(current.run.folder)
