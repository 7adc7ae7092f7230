"""A run's folder: its settings and where each file lives. Free of torch."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from vae.config import RUN_MODEL, require_known_format
from vae.errors import InputError
from vae.files import require_unused_folder, unused_path, write_atomically
from vae.training.presets import Recipe

RUNS = Path("runs")
FORMAT = 1


@dataclass
class Settings:
    """All that `--resume` needs to know."""

    preset: str
    recipe: Recipe
    dataset: str = "mnist"
    data_dir: str = "data"
    device: str = "auto"
    threads: int | None = None  # sums are split among threads, so their number affects the bits
    fingerprint: int | None = None


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def new(cls, name: str, out: Path | None = None) -> "Run":
        """Chooses or checks the folder, without making it yet."""
        folder = out or unused_path(RUNS / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")
        require_unused_folder(folder, "Choose another --out, or --resume it.")
        return cls(folder)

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
    def metrics(self) -> Path:
        return self.folder / "metrics.csv"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.json"

    @property
    def examples(self) -> Path:
        return self.folder / "examples.npz"

    def epoch_picture(self, epoch: int) -> Path:
        return self.folder / "reconstructions" / f"epoch-{epoch:03}.png"

    def write_settings(self, settings: Settings) -> None:
        write_json(self.settings, {"format": FORMAT} | asdict(settings))

    def read_settings(self) -> Settings:
        if not self.settings.is_file():
            raise InputError(f"{self.folder} is not a run: it has no {self.settings.name}.")
        try:
            fields = json.loads(self.settings.read_bytes())
            require_known_format(str(self.settings), fields.pop("format"), FORMAT)
            return Settings(**fields | {"recipe": Recipe.from_json(fields["recipe"])})
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            raise InputError(f"{self.settings} is damaged.") from error


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2).encode() + b"\n")
