"""From the flags of `vae train` to its runs: one, one to resume, or a sweep of several."""

import itertools
from pathlib import Path
from typing import Any

from vae.config import OWN
from vae.errors import InputError
from vae.training.run import SWEPT, Run, Settings
from vae.training.settings import plan, require_same_code

MOST_RUNS = 24


def plan_runs(**flags: Any) -> tuple[Run, dict[Run, Settings]]:
    """The folder, and each run's settings. A sweep's runs lie inside it; a lone run is itself."""
    flags = {name: value for name, value in flags.items() if value is not None}
    if "resume" in flags:
        return resumed(Run(Path(flags.pop("resume")).expanduser()), flags)
    out, name = flags.pop("out", None), flags.pop("name", None)
    planned = {label: plan(chosen) for label, chosen in variants(flags).items()}
    preset = next(iter(planned.values())).preset
    whole = Run.new(f"{preset}-sweep" if len(planned) > 1 else preset, out, name)
    return whole, {Run(whole.folder / label): settings for label, settings in planned.items()}


def resumed(whole: Run, code: dict[str, Any]) -> tuple[Run, dict[Run, Settings]]:
    """A run can name the user's code but never load it, so that alone is given again."""
    if not all(str(name).startswith(OWN) for name in code.values()):
        raise InputError("--resume takes no other flag: the run remembers its own.")
    runs = {run: run.read_settings() for run in whole.sweep() or [whole]}
    for settings in runs.values():
        require_same_code(code, settings.recipe)
    return whole, runs


def variants(flags: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The flags of each run, by a name that says what sets it apart."""
    lists = {n: list(dict.fromkeys(flags[n])) for n in SWEPT if isinstance(flags.get(n), list)}
    runs = {}
    for values in itertools.product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        parts = (f"{n}-{chosen[n]}".removesuffix(".0") for n in lists if len(lists[n]) > 1)
        runs["-".join(parts)] = flags | chosen
    if not 1 <= len(runs) <= MOST_RUNS:
        raise InputError(f"A sweep has 1 to {MOST_RUNS} runs, and this would have {len(runs)}.")
    return runs
