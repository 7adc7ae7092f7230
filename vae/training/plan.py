"""From flags, on the command line or as keywords, to a run. Checked before any slow work."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from vae.config import DEVICES, NAMED, OWN
from vae.errors import InputError, require_choice, require_range
from vae.training.presets import PRESETS
from vae.training.recipe import ARCHITECTURE_FLAGS, Recipe
from vae.training.run import Run, Settings

IN_MEMORY = "<data in memory>"
PLACE_FLAGS = ("dataset", "data_dir", "device", "threads")
RECIPE_FLAGS = (
    *("epochs", "steps", "importance_epochs", "batch_size", "learning_rate", "latents"),
    *("likelihood", "objective", "beta", "free_bits", "mmd_weight", "draws", "kl_warmup"),
    *("binarize", "size", "shift", "warp", "seed", "conditional", "corrupt", "autoencoder"),
    "network",
)
# Without these, each would be the plain ELBO.
OBJECTIVE_DEFAULTS: dict[str, dict[str, Any]] = {
    "iwae": {"draws": 5},
    "dreg": {"draws": 5},
    "tc": {"beta": 4.0},
}
FINE_TUNING_RATE = 0.5  # of the preset's, so the first steps do not undo what was learned


def plan(**flags: Any) -> tuple[Run, Settings]:
    if folder := flags.pop("resume", None):
        # A run can name the user's code but never load it, so that alone is given again.
        code = {kind: name for kind, name in flags.items() if str(name).startswith(OWN)}
        if any(value is not None for name, value in flags.items() if name not in code):
            raise InputError("--resume takes no other flag: the run remembers its own.")
        run = Run(Path(folder).expanduser())
        settings = run.read_settings()
        for kind, name in code.items():
            require_same_code(kind, name, settings.recipe)
        return run, settings
    out, name = flags.pop("out", None), flags.pop("name", None)
    settings = plan_settings(flags)
    return Run.new(settings.preset, out, name), settings


def plan_settings(flags: dict[str, Any]) -> Settings:
    given = {name: value for name, value in flags.items() if value is not None}
    if "lr" in given:
        given["learning_rate"] = given.pop("lr")
    start, preset = given.pop("start_from", None), given.pop("preset", None)
    place = {name: given.pop(name) for name in PLACE_FLAGS if name in given}
    for name in ("dataset", "data_dir"):
        if isinstance(place.get(name), PathLike):  # a path, even if it is called mnist
            place[name] = str(Path(place[name]).expanduser().absolute())
    if unknown := set(given) - set(RECIPE_FLAGS):
        raise InputError(f"There is no option {min(unknown)!r}. See `vae train --help`.")
    require_range("--threads", place.get("threads", 1), 1, 1024)
    require_choice("--device", place.get("device", "auto"), DEVICES)
    if "epochs" in given and "steps" in given:
        raise InputError("Give --epochs or --steps, not both.")
    if given.pop("autoencoder", False):
        given["variational"] = False
    if "size" in given:
        given["size"] = as_size(given["size"])
    if start is not None:
        network = given.pop("network", None)
        settings = continuation(start, preset, place, given)
        if network:
            require_same_code("network", network, settings.recipe)
    else:
        preset = preset or ("quick" if place.get("dataset", "mnist") in NAMED else "pictures")
        require_choice("--preset", preset, PRESETS)
        settings = Settings(preset, PRESETS[preset], **place)
    given = OBJECTIVE_DEFAULTS.get(str(given.get("objective")), {}) | given
    settings.recipe = settings.recipe.override(**given)
    return settings


def require_same_code(kind: str, name: str, recipe: Recipe) -> None:
    used = recipe.architecture.network if kind == "network" else recipe.objective
    if name != used:
        before, now = (text.removeprefix(OWN) for text in (used, name))
        raise InputError(f"That was trained with the {kind} {before!r:.60}, not {now!r:.60}.")


def as_size(size: Any) -> tuple[int, int]:
    """From 32, "48x64" or (48, 64)."""
    try:
        sides = size if isinstance(size, tuple | list) else str(size).lower().split("x")
        height, width = map(int, sides if len(sides) > 1 else 2 * sides)
    except (ValueError, TypeError):
        raise InputError(f"--size is a number or HEIGHTxWIDTH, not {size!r:.40}.") from None
    return height, width


def continuation(
    start: str | PathLike[str], preset: str | None, place: dict[str, Any], given: dict[str, Any]
) -> Settings:
    """The model's own network, recipe and data, wherever the flags name no others."""
    # Here, since they load torch.
    from vae import checkpoint
    from vae.training.held_out import same_source

    if preset or {*ARCHITECTURE_FLAGS, "size"} & set(given):
        raise InputError(
            "--start-from keeps that model's network, so it takes no --preset, --latents, "
            "--likelihood, --autoencoder, --conditional or --size."
        )
    path = checkpoint.find(start).resolve()
    saved, parent = checkpoint.read(path), Run(path.parent)
    preset = saved.record["preset"] if saved.record["preset"] in PRESETS else "quick"
    with checkpoint.blaming(path):
        recipe = Recipe.from_json(saved.record["recipe"]) if saved.record["recipe"] else None
    recipe = replace(
        recipe or PRESETS[preset],
        architecture=saved.architecture,
        size=saved.domain.shape[1:],
        learning_rate=FINE_TUNING_RATE * (recipe or PRESETS[preset]).learning_rate,
        schedule="decay",
        kl_warmup=0.0,
        importance_epochs=0,
        suit=tuple(set(PRESETS[preset].suit) & {"epochs", "batch_size", "shift"}),
    )
    before = parent.read_settings() if parent.settings.exists() else None
    source = before.dataset if before else saved.record["dataset"]
    if "dataset" not in place and source == "custom":
        raise InputError("A checkpoint does not say where its own pictures are. Give --dataset.")
    settings = Settings(preset, recipe, source, start_from=str(path))
    if before:
        same = same_source(place.get("dataset", source), source)
        settings.data_dir, settings.format_1 = before.data_dir, before.format_1 and same
    return replace(settings, **place)
