"""Several runs that differ in beta or latents. Free of torch."""

import itertools
from pathlib import Path
from typing import Any

from vae.errors import InputError
from vae.files import require_unused_folder
from vae.training.plan import plan_settings
from vae.training.run import Run, Settings

SWEPT = ("beta", "latents")
MOST_RUNS = 24


def variants(flags: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The flags of each run, by a name that says what sets it apart."""
    choices = {name: list(dict.fromkeys(flags.get(name) or [None])) for name in SWEPT}
    runs = {}
    for values in itertools.product(*choices.values()):
        chosen = dict(zip(SWEPT, values, strict=True))
        name = "-".join(
            f"{key}-{value:g}" for key, value in chosen.items() if len(choices[key]) > 1
        )
        runs[name] = flags | chosen
    if len(runs) > MOST_RUNS:
        raise InputError(f"A sweep has at most {MOST_RUNS} runs, and this would have {len(runs)}.")
    return runs


def plan_sweep(runs: dict[str, dict[str, Any]]) -> tuple[Path, list[tuple[Run, Settings]]]:
    """Checks every run's flags first. The runs go into one folder."""
    first = next(iter(runs.values()))
    if first.get("resume"):
        raise InputError("--resume takes no other flag: the run remembers its own.")
    settings = [plan_settings(flags | {"out": None, "name": None}) for flags in runs.values()]
    folder = Run.new(f"{settings[0].preset}-sweep", first.get("out"), first.get("name")).folder
    require_unused_folder(folder)
    return folder, [(Run(folder / name), one) for name, one in zip(runs, settings, strict=True)]
