"""The one place that decides a run's settings. Each step overrides those before it.

Before any slow work, `plan` takes:
1. a preset, or the recipe of the model that --start-from names;
2. what the flags imply, such as five draws for --objective iwae;
3. the flags themselves.

Once the data is read, `settle` adds:
4. for all that no flag has chosen, values that suit the data (the rules are in automatic.py);
5. what the kind of latent, or the user's own code, cannot do without.
"""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from vae.config import DEVICES, FEWEST_DESCRIBED, NAMED, OWN, Architecture
from vae.data.datasets import Dataset
from vae.errors import InputError, require_choice, require_range
from vae.models.latents import LATENT_KINDS
from vae.models.likelihoods import LIKELIHOODS
from vae.storage import checkpoint
from vae.training import automatic
from vae.training.held_out import same_source
from vae.training.presets import PRESETS
from vae.training.recipe import ARCHITECTURE_FIELDS, Recipe
from vae.training.run import Run, Settings

IN_MEMORY = "<data in memory>"
PLACE_FLAGS = ("dataset", "data_dir", "device", "threads")
RECIPE_FLAGS = (
    *("epochs", "steps", "importance_epochs", "batch_size", "learning_rate", "seed"),
    *("objective", "beta", "free_bits", "mmd_weight", "draws", "kl_warmup"),
    *("binarize", "size", "shift", "warp", "corrupt", *ARCHITECTURE_FIELDS),
)
FIELD_NAMES = {"lr": "learning_rate", "kind": "latent_kind"}
# Without these, each would be the plain ELBO.
IMPLIED: dict[Any, dict[str, Any]] = {
    "iwae": {"draws": 5},
    "dreg": {"draws": 5},
    "tc": {"beta": 4.0},
}
FINE_TUNING_RATE = 0.5  # of the model's own, so the first steps do not undo what was learned
MAX_PAIRED_BATCH = 1024  # tc and mmd compare every two pictures of a batch


def plan(flags: dict[str, Any]) -> Settings:
    given = read_flags(flags)
    start, preset = given.pop("start_from", None), given.pop("preset", None)
    place = {name: given.pop(name) for name in PLACE_FLAGS if name in given}
    if start is None:
        preset = preset or ("quick" if place.get("dataset", "mnist") in NAMED else "pictures")
        require_choice("--preset", preset, PRESETS)
        settings = Settings(preset, PRESETS[preset], **place)
    else:
        if preset or {*ARCHITECTURE_FIELDS, "size"} & set(given) - {"network"}:
            raise InputError(
                "--start-from keeps that model's network, so it takes no --preset, --latents, "
                "--likelihood, --autoencoder, --kind, --conditional or --size."
            )
        settings = continuation(checkpoint.find(start).resolve(), place)
        require_same_code({"network": given.pop("network", None)}, settings.recipe)
    recipe = settings.recipe.override(**implied(given, settings.recipe) | given)
    return replace(settings, recipe=checked(recipe))


def settle(settings: Settings, data: Dataset) -> Recipe:
    recipe, images = checked(settings.recipe), data.train.images
    own_network = "network" in recipe.own_code()

    if settings.preset == "pictures":
        recipe = automatic.for_pictures(recipe, images)
    else:
        if settings.preset == "quick" and own_network:
            recipe = automatic.for_unknown_network(recipe)
        if data.name not in NAMED:
            recipe = automatic.for_own_data(recipe, images)
        if not settings.start_from:
            recipe = automatic.for_short_run(recipe, len(images))
    if settings.start_from:
        recipe = automatic.for_fine_tuning(recipe, len(images))

    spec = recipe.architecture
    if spec.prior == "learned" and not has_kl(spec) and not settings.start_from:
        spec = replace(spec, prior="normal")  # only the KL would train it
    if spec.conditional:
        require_labels(data)
    # Their encoder sees pictures as they are, and all is in float32, as they would expect.
    return replace(
        recipe,
        architecture=spec,
        centre_input=recipe.centre_input and not own_network,
        bfloat16=recipe.bfloat16 and not recipe.own_code(),
        automatic=(),
    )


def read_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, under the names of a recipe's fields."""
    given = {FIELD_NAMES.get(name, name): v for name, v in flags.items() if v is not None}
    if given.pop("autoencoder", False) and given.setdefault("latent_kind", "exact") != "exact":
        raise InputError("Give --autoencoder or --kind, not both.")
    if unknown := set(given) - {"start_from", "preset", *PLACE_FLAGS, *RECIPE_FLAGS}:
        raise InputError(f"There is no option {min(unknown)!r}. See `vae train --help`.")
    if "epochs" in given and "steps" in given:
        raise InputError("Give --epochs or --steps, not both.")
    require_range("--threads", given.get("threads", 1), 1, 1024)
    require_choice("--device", given.get("device", "auto"), DEVICES)
    for name in ("dataset", "data_dir"):
        if isinstance(given.get(name), PathLike):  # a path, even if it is called mnist
            given[name] = str(Path(given[name]).expanduser().absolute())
    return given | ({"size": as_size(given["size"])} if "size" in given else {})


def as_size(size: Any) -> tuple[int, int]:
    """From 32, "48x64" or (48, 64)."""
    try:
        sides = size if isinstance(size, tuple | list) else str(size).lower().split("x")
        height, width = map(int, sides if len(sides) > 1 else 2 * sides)
    except (ValueError, TypeError):
        raise InputError(f"--size is a number or HEIGHTxWIDTH, not {size!r:.40}.") from None
    return height, width


def continuation(path: Path, place: dict[str, Any]) -> Settings:
    """The model's network, loss and optimiser, and its data unless `place` names other.

    How long it trained and how its pictures were varied suited that run, not this one.
    """
    saved, parent = checkpoint.read(path), Run(path.parent)
    name = saved.record["preset"] if saved.record["preset"] in PRESETS else "quick"
    with checkpoint.blaming(path):
        preset, recorded = PRESETS[name], saved.record["recipe"]
        recipe = Recipe.from_json(recorded) if recorded else preset
    afresh = ("epochs", "steps", "importance_epochs", "kl_warmup", "shift", "warp", "seed")
    recipe = replace(
        recipe,
        architecture=saved.architecture,
        size=saved.domain.shape[1:],
        learning_rate=FINE_TUNING_RATE * recipe.learning_rate,
        schedule="decay",
        automatic=tuple({"epochs", "batch_size", "shift"} & set(preset.automatic)),
        **{field: getattr(preset, field) for field in afresh},
    )
    before = parent.read_settings() if parent.settings.exists() else None
    source = before.dataset if before else saved.record["dataset"]
    if "dataset" not in place and source == "custom":
        raise InputError("A checkpoint does not say where its own pictures are. Give --dataset.")
    settings = Settings(name, recipe, source, start_from=str(path))
    if before:
        same = same_source(place.get("dataset", source), source)
        settings.data_dir, settings.format_1 = before.data_dir, before.format_1 and same
    return replace(settings, **place)


def implied(given: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    spec = recipe.override(latent_kind=given.get("latent_kind")).architecture
    unsuited = has_kl(spec) and not LIKELIHOODS[spec.likelihood].in_nats
    return IMPLIED.get(str(given.get("objective")), {}) | {
        "likelihood": "bernoulli" if unsuited else None
    }


def has_kl(spec: Architecture) -> bool:
    require_choice("--kind", spec.latent_kind, LATENT_KINDS)
    return LATENT_KINDS[spec.latent_kind].has_kl


def checked(recipe: Recipe) -> Recipe:
    """Refuses settings that contradict each other."""
    spec, objective = recipe.architecture, recipe.objective
    plain = objective == "elbo" or objective.startswith(OWN)
    weighs_kl = recipe.beta != 1 or recipe.kl_warmup or recipe.free_bits or recipe.importance_epochs
    if not has_kl(spec) and (weighs_kl or not plain):
        raise InputError(
            f"This {LATENT_KINDS[spec.latent_kind].title} has no KL term, so no --beta, "
            "--kl-warmup, --free-bits, --objective or --importance-epochs."
        )
    if has_kl(spec) and not LIKELIHOODS[spec.likelihood].in_nats:
        raise InputError(
            "A mean squared error is not in nats, so it cannot be added to a KL. "
            "For a VAE, the squared error is --likelihood gaussian."
        )
    if (recipe.importance_epochs or objective == "dreg") and recipe.beta != 1:
        raise InputError("--importance-epochs and --objective dreg need --beta 1.")
    if objective == "dreg" and recipe.kl_warmup:
        raise InputError("--objective dreg takes no --kl-warmup. Use iwae.")
    if recipe.free_bits and not plain:
        raise InputError("--free-bits is for --objective elbo.")
    if recipe.mmd_weight != Recipe.mmd_weight and objective != "mmd":
        raise InputError("--mmd-weight is for --objective mmd.")
    if objective in ("tc", "mmd"):
        require_range("--batch-size, with tc or mmd,", recipe.batch_size, 2, MAX_PAIRED_BATCH)
        require_range("--draws, with tc or mmd,", recipe.draws, 1, 1)
    return recipe


def require_labels(data: Dataset) -> None:
    if not data.domain.classes or data.train.labels.bincount().min() < FEWEST_DESCRIBED:
        raise InputError(
            f"--conditional needs labelled data, with {FEWEST_DESCRIBED} training pictures in "
            "every class."
        )


def require_same_code(code: dict[str, str | None], recipe: Recipe) -> None:
    """`code` names the user's network or objective, for a recipe that has its own already."""
    used = {"network": recipe.architecture.network, "objective": recipe.objective}
    for part, name in code.items():
        if name not in (None, used[part]):
            before, now = (str(text).removeprefix(OWN) for text in (used[part], name))
            raise InputError(f"That was trained with the {part} {before!r:.60}, not {now!r:.60}.")


def in_words(recipe: Recipe) -> str:
    spec, length = (
        recipe.architecture,
        f"{recipe.steps:,} steps" if recipe.steps else f"{recipe.epochs} epochs",
    )
    return (
        f"{spec.network} network, {spec.latents} latents, {spec.likelihood} pixels, "
        f"{recipe.objective}, {LATENT_KINDS[spec.latent_kind].weighting(recipe.beta)}, "
        f"{length} in batches of {recipe.batch_size}"
    )
