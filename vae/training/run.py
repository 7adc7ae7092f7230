"""A run's folder: its settings and where each file lives."""

import csv
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from vae.config import NAMED, RUN_MODEL
from vae.data.found import LeftOut
from vae.errors import InputError
from vae.storage.files import DRAFTS, release, reserve, write_atomically
from vae.storage.migrations import FORMAT, current_settings
from vae.storage.records import Row, Verdict, failed
from vae.training.recipe import Recipe

RUNS = Path("runs")
SWEPT = ("beta", "latents")  # flags that take several values


@dataclass
class Settings:
    """All that `--resume` needs to know."""

    preset: str
    recipe: Recipe
    dataset: str = "mnist"
    data_dir: str = "data"
    device: str = "auto"
    threads: int | None = None  # sums are split among threads, so their number affects the bits
    start_from: str | None = None  # a checkpoint
    format_1: bool = False  # own data is read and split as it was for runs of that format
    # Set when the run begins.
    fingerprint: int | None = None
    home: str | None = None  # where the run's folder was


@dataclass(unsafe_hash=True)
class Run:
    folder: Path

    def __post_init__(self) -> None:
        self.lock = self.folder / ".lock"
        # Written as the run begins, and the settings last: until then, the folder is still free.
        self.notes = self.folder / "data.txt"
        self.examples = self.folder / "examples.npz"
        self.trained = self.folder / "trained.npy"
        self.own_data = self.folder / "data.npz"  # a copy of data that came from memory
        self.settings = self.folder / "run.json"
        # Written while it trains.
        self.state = self.folder / "state.safetensors"
        self.metrics = self.folder / "metrics.csv"
        self.progress = self.folder / "progress.json"
        self.film = self.folder / "latents.npz"
        self.reconstructions = self.folder / "reconstructions"
        # Written at the end, and the model last: a run that has it is finished.
        self.verdict = self.folder / "verdict.json"
        self.model = self.folder / RUN_MODEL
        self.published = self.folder / "published"  # while it is there, visitors may use the model

    @classmethod
    def new(cls, preset: str, out: str | Path | None = None, name: str | None = None) -> "Run":
        """Checks the folder `out`, or else reserves one in runs/, by `name` or the time."""
        if out is None:
            name = folder_name(name or "") or f"{preset}-{time.strftime('%Y%m%d-%H%M%S')}"
            return cls(reserve(RUNS / name, folder=True))
        if name:
            raise InputError("Give --name or --out, not both.")
        if not (run := cls(Path(out).expanduser())).is_free():
            advice = ", or --resume it" if run.settings.exists() or run.sweep() else ""
            raise InputError(f"{run.folder} already exists. Choose another --out{advice}.")
        return run

    def is_free(self) -> bool:
        """Whether it holds nothing but what a trainer left that was killed before it began."""
        if not self.folder.is_dir():
            return not self.folder.exists()
        begun = self.lock.exists()  # without it, a data.txt is the user's own
        leftovers = {self.lock, *self.preparations(), *self.folder.glob(DRAFTS)} if begun else set()
        return set(self.folder.iterdir()) <= leftovers

    def preparations(self) -> tuple[Path, ...]:
        return self.notes, self.examples, self.trained, self.own_data

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For the one process that may write here. It clears up after one that was killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.lock, timeout=1):
                for draft in [*self.folder.glob(DRAFTS), *self.reconstructions.glob(DRAFTS)]:
                    draft.unlink()
                yield
        except Timeout:
            raise InputError(f"Another process is training {self.folder}.") from None

    def release(self) -> None:
        """Gives back a name in runs/ that was reserved but never used."""
        if self.folder.parent == RUNS:
            release(self.folder)
            release(RUNS)

    def sweep(self) -> list["Run"]:
        """The runs inside this folder, if it is a sweep's, in the order of their values."""
        runs = [Run(folder) for name in SWEPT for folder in self.folder.glob(f"{name}-*/")]
        recipes = {run: run.read_settings().recipe for run in runs if run.settings.exists()}
        return sorted(
            recipes, key=lambda run: (recipes[run].beta, recipes[run].architecture.latents)
        )

    def sheets(self) -> list[Path]:
        """The reconstructions after each interval, in order. Importance epochs follow steps."""
        paths = self.reconstructions.glob("*-*.png")
        return sorted(paths, key=lambda p: (p.name.startswith("epoch"), len(p.name), p.name))

    def status(self) -> Literal["training", "finished", "failed", "stopped"]:
        """From the folder alone, whoever started it. A trainer holds the lock while it lives."""
        if self.model.exists():
            return "finished"
        if (said := self.read_verdict()) and failed(said):
            return "failed"
        try:
            with FileLock(self.lock, blocking=False) if self.lock.exists() else nullcontext():
                return "stopped"
        except Timeout:
            return "training"

    def read_metrics(self) -> list[Row]:
        lines = (
            self.metrics.read_text(encoding="utf-8").splitlines() if self.metrics.exists() else []
        )
        return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(lines)]

    def read_verdict(self) -> Verdict | None:
        """None if there is none, or only a damaged one: it can be reached again."""
        try:
            said = json.loads(self.verdict.read_bytes())
            return said if set(said) == set(Verdict.__annotations__) else None
        except (OSError, ValueError, TypeError):
            return None

    def write_notes(self, notes: list[str]) -> None:
        """What was found in the data and, after an empty line, what was left out."""
        parts = ([n for n in notes if isinstance(n, LeftOut) == kind] for kind in (False, True))
        write_atomically(self.notes, "\n\n".join(map("\n".join, parts)).encode())

    def read_notes(self) -> tuple[str, str]:
        text = self.notes.read_text(encoding="utf-8") if self.notes.exists() else ""
        return text.partition("\n\n")[::2]

    def write_settings(self, settings: Settings) -> None:
        write_json(self.settings, {"format": FORMAT} | asdict(settings))

    def read_settings(self) -> Settings:
        if not self.settings.is_file():
            advice = " Start it again with --out." * (self.lock.exists() and self.is_free())
            raise InputError(f"{self.folder} is not a run: it has no {self.settings.name}.{advice}")
        try:
            fields = current_settings(str(self.settings), json.loads(self.settings.read_bytes()))
            settings = Settings(recipe=Recipe.from_json(fields.pop("recipe")), **fields)
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{self.settings} is damaged.") from error

        def follow(place: str) -> str:
            """Where it is now, if it has moved along with the run."""
            if place in NAMED or not settings.home or Path(place).exists():
                return place
            if Path(place).anchor != Path(settings.home).anchor:  # another drive
                return place
            moved = (self.folder / os.path.relpath(place, settings.home)).resolve()
            return str(moved) if moved.exists() else place

        return replace(
            settings,
            dataset=follow(settings.dataset),
            data_dir=follow(settings.data_dir),
            start_from=settings.start_from and follow(settings.start_from),
        )


def version(path: Path) -> tuple[int, int]:
    """Changes with the file, so that nothing worked out from it is ever stale."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size


def folder_name(name: str) -> str:
    """As close to `name` as every file system allows."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "-", str(name))[:60].strip(". ")


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=2).encode() + b"\n")
