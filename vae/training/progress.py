"""How a run reports on itself: a row and a line for each interval, and a progress bar."""

import time
import warnings
from contextlib import suppress

from tqdm import TqdmWarning

from vae.models.objectives import Terms
from vae.storage import describe
from vae.storage.files import csv_text, write_atomically
from vae.storage.records import Figures, Row, terms
from vae.training.run import Run, write_json
from vae.training.schedule import Interval

# In a notebook the bar is a widget or, without ipywidgets, quietly the terminal's.
with warnings.catch_warnings(action="ignore", category=TqdmWarning):
    from tqdm.auto import tqdm


def new_row(epoch: float, training: Terms, validation: Figures, psnr: float, active: int) -> Row:
    return {
        "epoch": int(epoch) if epoch.is_integer() else round(epoch, 3),
        **{f"train_{name}": float(values.mean()) for name, values in training.items()},
        **{f"validation_{name}": value for name, value in terms(validation).items()},
        "psnr": psnr,
        "train_active_latents": active,
        "active_latents": validation["active_latents"],
    }


def line(interval: Interval, row: Row, validation: Figures) -> str:
    others = {name: value for name, value in terms(validation).items() if name != "loss"}
    return (
        f"{interval.unit.capitalize()} {interval.done}/{interval.total}  "
        f"loss {describe.number(row['train_loss'])}, validation "
        f"{describe.number(row['validation_loss'])} ("
        + ", ".join(f"{name} {describe.number(value)}" for name, value in others.items())
        + f"); {row['psnr']:.1f} dB; {row['active_latents']} active"
    )


def write_metrics(run: Run, history: list[Row]) -> None:
    columns = list(dict.fromkeys(name for row in history for name in row))
    rows = [[row.get(name, "") for name in columns] for row in history]
    with suppress(PermissionError):  # on Windows, while it is open in Excel
        write_atomically(run.metrics, csv_text([columns, *rows]).encode())


class Progress(tqdm):  # type: ignore[type-arg]
    """The terminal's bar, repeated in a file for the Train page."""

    def __init__(self, run: Run, done: int, total: int) -> None:
        super().__init__(total=total, initial=done, unit=" pictures", unit_scale=True, leave=False)
        self.run, self.size, self.written = run, total, 0.0

    def advance(self, pictures: int) -> None:
        self.update(pictures)
        rate = self.format_dict["rate"]
        if rate and time.monotonic() > self.written + 0.5:
            self.written = time.monotonic()
            state = {"fraction": self.n / self.size, "seconds_left": (self.size - self.n) / rate}
            with suppress(PermissionError):  # Windows will not replace a file that is being read
                write_json(self.run.progress, state)
