"""The Train page's form. It only puts a command together."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any, get_args

from vae import sheets
from vae.config import NAMED, ObjectiveName
from vae.errors import InputError
from vae.lab import catalog
from vae.lab.loaded import bundled_examples
from vae.lab.pages.train import jobs
from vae.lab.panel import Panel
from vae.lab.wire import Json, data_url
from vae.pictures.pixels import to_pixels
from vae.storage import checkpoint
from vae.storage.files import command_line
from vae.training.presets import PRESETS
from vae.training.run import SWEPT
from vae.training.settings import plan
from vae.training.sweep import plan_runs, variants

DATA = {
    "mnist-sample": "MNIST sample (bundled)",
    "fashion-mnist-sample": "Fashion sample (bundled)",
    "mnist": "MNIST (downloads once)",
    "fashion-mnist": "Fashion-MNIST (downloads once)",
    "own": "My own pictures",
}
NUMBERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "latents": ("Latents", int),
    "beta": ("Beta", float),
    "epochs": ("Epochs", int),
    "learning_rate": ("Learning rate", float),
    "size": ("Size", int),
    "kl_warmup": ("KL warm-up", float),
}
LABELS = {flag: label for flag, (label, _) in NUMBERS.items()} | {
    "dataset": "Data",
    "preset": "Preset",
    "objective": "Objective",
    "conditional": "Conditional",
    "start_from": "Start from",
}


def declare(panel: Panel) -> Json:
    def menu(flag: str, options: Any, otherwise: str) -> str:
        return panel.choice(flag, LABELS[flag], {"": otherwise} | {o: o for o in options}, "")

    data = panel.choice("data", "Data", DATA, "mnist-sample")
    preview = first_pictures(NAMED[data]) if data in NAMED else None
    if data == "own":
        data = own_path(panel.text("own", "Folder of pictures, or a zip, NumPy or CSV file"))
    typed = {
        flag: panel.text(flag, LABELS[flag], longest=200, placeholder="Auto") for flag in NUMBERS
    }
    chosen = {
        "dataset": data,
        "name": panel.text("name", "Name", longest=60, placeholder="Preset and time"),
        "preset": menu("preset", PRESETS, "Auto"),
        "objective": menu("objective", get_args(ObjectiveName), "Auto"),
        "conditional": panel.switch("conditional", "Conditional: tell the decoder the class"),
        "start_from": panel.model_menu(
            "start_from", "Start from", "", everything=True, empty="Nothing"
        ),
    }

    def flags() -> dict[str, Any]:
        given = {flag: value for flag, value in chosen.items() if value}
        if not data:
            raise InputError("Drop your pictures here, or type where they are.")
        if "start_from" in given:
            given["start_from"] = source(str(given["start_from"]))
        return given | {flag: numbers(flag, text) for flag, text in typed.items() if text.strip()}

    def start() -> None:
        try:
            jobs.require_idle()
            whole, runs = plan_runs(**flags())
        except InputError as error:
            raise InputError(in_field_words(str(error))) from None
        jobs.start(
            whole, list(runs), [*arguments(flags() | {"name": None}), f"--out={whole.folder}"]
        )
        panel.session.set({"train.shown": list(map(catalog.run_name, runs))})

    panel.handlers["dropped"] = lambda path: panel.session.set(
        {"train.data": "own", "train.own": f"{path!s:.1000}"}
    )
    panel.button("start", "Start training", start, not jobs.is_busy(), primary=True)
    try:
        for one in variants(flags() | {"name": None}).values():
            plan(one)
    except InputError as error:
        return {"preview": preview, "problem": in_field_words(str(error))}
    return {"preview": preview, "command": command_line("vae", "train", *arguments(flags()))}


@cache
def first_pictures(kind: str) -> str:
    return data_url(sheets.grid(to_pixels(bundled_examples(kind)[0][:160]), 16))


def numbers(flag: str, text: str) -> Any:
    """Several, with spaces between them, make a sweep."""
    label, convert = NUMBERS[flag]
    try:
        values = [convert(part.rstrip(",")) for part in text.split()]
        [value] = [values] if flag in SWEPT else values
    except ValueError:
        kind = "whole number" if convert is int else "number, such as 0.5"
        several = ", or several with spaces between them" * (flag in SWEPT)
        raise InputError(f"{label} takes a {kind}{several}, not {text!r:.40}.") from None
    return value


def arguments(flags: dict[str, Any]) -> list[str]:
    words = []
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, list):
            words += [flag, *map(str, value)]
        elif value is not None:
            words.append(flag if value is True else f"{flag}={value}")
    return words


def in_field_words(message: str) -> str:
    """A flag that has a field is called by that field's label."""
    return re.sub(
        r"--([a-z-]+)", lambda flag: LABELS.get(flag[1].replace("-", "_"), flag[0]), message
    )


def source(name: str) -> str:
    """What the command line calls a model."""
    if name not in catalog.files:
        raise InputError(f"{name} came from your script, so only that script can train it further.")
    return name if name in checkpoint.bundled() else str(catalog.files[name])


def own_path(text: str) -> str:
    """As a file manager copies it, in quotes. It is a path even if it is called mnist."""
    path = os.path.expanduser(text.strip().strip("\"'“”‘’"))  # noqa: PTH111 (pathlib fails on ~typo)
    return f"./{path}" if path in NAMED else path
