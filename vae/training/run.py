"""A run's folder: its settings and where each file lives. Free of torch."""

import csv
import json
import os
import re
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from vae.config import NAMED, RUN_MODEL, require_known_format
from vae.errors import InputError
from vae.files import LOCK, require_unused_folder, reserve, write_atomically
from vae.migrations import settings_from_1
from vae.records import Row, Verdict, failed
from vae.training.recipe import Recipe

RUNS = Path("runs")
FORMAT = 2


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


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def new(cls, preset: str, out: str | Path | None = None, name: str | None = None) -> "Run":
        """Checks the folder `out`, or else reserves one in runs/, by `name` or the time."""
        if out is None:
            name = folder_name(name or "") or f"{preset}-{time.strftime('%Y%m%d-%H%M%S')}"
            return cls(reserve(RUNS / name, folder=True))
        if name:
            raise InputError("Give --name or --out, not both.")
        require_unused_folder(
            out := Path(out).expanduser(), "Choose another --out, or --resume it."
        )
        return cls(out)

    @property
    def model(self) -> Path:
        """Written last: a run that has it is finished."""
        return self.folder / RUN_MODEL

    @property
    def state(self) -> Path:
        return self.folder / "state.safetensors"

    @property
    def settings(self) -> Path:
        return self.folder / "run.json"

    @property
    def lock(self) -> Path:
        return self.folder / LOCK

    @property
    def metrics(self) -> Path:
        return self.folder / "metrics.csv"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.json"

    @property
    def verdict(self) -> Path:
        return self.folder / "verdict.json"

    @property
    def found(self) -> Path:
        return self.folder / "data.txt"

    @property
    def examples(self) -> Path:
        return self.folder / "examples.npz"

    @property
    def trained(self) -> Path:
        return self.folder / "trained.npy"

    @property
    def own_data(self) -> Path:
        """A copy of data that came from memory."""
        return self.folder / "data.npz"

    @property
    def published(self) -> Path:
        """An empty file. While it is there, remote visitors of the app may use the model."""
        return self.folder / "published"

    @property
    def film(self) -> Path:
        return self.folder / "latents.npz"

    @property
    def reconstructions(self) -> Path:
        return self.folder / "reconstructions"

    def sheets(self) -> list[Path]:
        """The reconstructions after each stretch, in order. Importance epochs follow steps."""
        paths = self.reconstructions.glob("*-*.png")
        return sorted(paths, key=lambda p: (p.name.startswith("epoch"), len(p.name), p.name))

    def status(self) -> Literal["training", "finished", "failed", "stopped"]:
        """From the folder alone, whoever started it. A trainer holds the lock while it lives."""
        from filelock import FileLock, Timeout  # here, so that `vae --help` need not wait for it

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
        return json.loads(self.verdict.read_bytes()) if self.verdict.exists() else None

    def write_settings(self, settings: Settings) -> None:
        write_json(self.settings, {"format": FORMAT} | asdict(settings))

    def read_settings(self) -> Settings:
        if not self.settings.is_file():
            raise InputError(f"{self.folder} is not a run: it has no {self.settings.name}.")
        try:
            fields = json.loads(self.settings.read_bytes())
            require_known_format(str(self.settings), found := fields.pop("format"), FORMAT)
            fields = settings_from_1(fields) if found == 1 else fields
            settings = Settings(**fields | {"recipe": Recipe.from_json(fields["recipe"])})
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


def folder_name(name: str) -> str:
    """As close to `name` as every file system allows."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "-", str(name))[:60].strip(". ")


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=2).encode() + b"\n")
