"""Rules that fit a recipe to the data. `settings.settle` says which apply, and in what order."""

import math
from dataclasses import replace
from typing import Any

from torch import Tensor

from vae.analysis.fidelity import principal_axes
from vae.config import MAX_LATENTS
from vae.devices import seeded
from vae.models.latents import LATENT_KINDS
from vae.models.networks import coarse_grid
from vae.pictures.pixels import to_pixels
from vae.training.recipe import Recipe
from vae.training.schedule import steps_per_epoch

FEWEST_STEPS = 600
HE_GAIN = 2.4  # about the root of 6, which turns torch's first weights into He et al.'s
SMALLEST_BATCH = 8
FEW, MANY = 300, 1000  # pictures
MOST_LATENTS = 160
STEPS = 1000  # of 64 pictures of 32x32: well under a minute on two cores


def choose(recipe: Recipe, **choices: Any) -> Recipe:
    """Takes only those choices that no flag has made."""
    is_open = (
        {*recipe.automatic, "steps"} if "epochs" in recipe.automatic else set(recipe.automatic)
    )
    return recipe.override(**{name: choices[name] for name in is_open & set(choices)})


def batch_for(recipe: Recipe, pictures: int, largest: int) -> int:
    """A quarter of a small set; less if the epochs asked for would make only a few steps."""
    counted = "epochs" not in recipe.automatic and not recipe.steps
    wanted = pictures * recipe.epochs // FEWEST_STEPS if counted else pictures // 4
    return min(largest, max(SMALLEST_BATCH, wanted))


def length(recipe: Recipe, pictures: int) -> int:
    return recipe.steps or recipe.epochs * steps_per_epoch(recipe, pictures)


def for_unknown_network(recipe: Recipe) -> Recipe:
    """`quick`'s pace is tuned to our own network."""
    gentler = choose(recipe, batch_size=64, learning_rate=3e-3)
    return replace(gentler, automatic=recipe.automatic)  # the data may call for gentler still


def for_fine_tuning(recipe: Recipe, pictures: int) -> Recipe:
    return choose(recipe, steps=STEPS) if length(recipe, pictures) > STEPS else recipe


def for_short_run(recipe: Recipe, pictures: int) -> Recipe:
    """From torch's own first weights, a picture fades on its way through a deep network.

    Such a network paints only the mean picture for hundreds of steps, which a short run lacks.
    """
    if recipe.architecture.gain != 1 or length(recipe, pictures) >= STEPS:
        return recipe
    return started_well(replace(recipe, architecture=replace(recipe.architecture, gain=HE_GAIN)))


def started_well(recipe: Recipe) -> Recipe:
    return replace(recipe, start_at_mean=True, centre_input=True, start_narrow=True)


def for_own_data(recipe: Recipe, images: Tensor) -> Recipe:
    """The other presets were made for 60,000 small pictures on black."""
    recipe = choose(recipe, batch_size=batch_for(recipe, len(images), recipe.batch_size))
    if length(recipe, len(images)) < FEWEST_STEPS:
        recipe = choose(recipe, steps=FEWEST_STEPS)
    if recipe.architecture.network == "dense":
        # Adam moves every weight alike, so a unit with more inputs is pushed further in a step.
        recipe = choose(recipe, learning_rate=min(recipe.learning_rate, 3 / images[0].numel()))
    return started_well(recipe)


def for_pictures(recipe: Recipe, images: Tensor) -> Recipe:
    count, colours, height, width = images.shape
    x, area = to_pixels(images[:1000]), max(1, height * width / 32**2)
    recipe = choose(recipe, batch_size=batch_for(recipe, count, round(64 / area**0.5)))
    work = 0.25 + 0.75 * area * recipe.batch_size * recipe.draws / 64  # of one step
    ours = "network" not in recipe.own_code()
    if (
        count < FEW
        and "latents" in recipe.automatic
        and ours
        and not recipe.architecture.conditional
    ):
        cells = math.prod(coarse_grid((colours, height, width)))
        latents = cells * min(MAX_LATENTS // cells, 6 if colours == 1 else 10)
        spec = replace(recipe.architecture, network="local")
        recipe = replace(recipe, architecture=spec).override(latents=latents)
    # Writing and masks need few latents, but only a large set can teach which.
    ink = recipe.binarize != "none" or (count >= MANY and is_ink(x))
    recipe = choose(
        recipe,
        steps=max(100, min(FEWEST_STEPS + 4 * count, 10 * round(STEPS / work / 10))),
        likelihood="bernoulli" if ink else "gaussian",
        latents=32 if ink else latents_for(x),
        shift=shift_for(x, count),
    )
    epochs = recipe.steps / steps_per_epoch(recipe, count) if recipe.steps else recipe.epochs
    whole = recipe.objective == "dreg" or "objective" in recipe.own_code()  # no part to phase in
    anneals = LATENT_KINDS[recipe.architecture.latent_kind].has_kl and not whole
    return choose(recipe, kl_warmup=round(epochs / 5, 3) * anneals)


def shift_for(x: Tensor, count: int) -> int:
    """Shifts keep a model from memorising, but blur what many sprites have in the same place."""
    side, corners = min(x.shape[2:]), x[..., [0, 0, -1, -1], [0, -1, 0, -1]]
    if count < 2 * MANY:
        return round(side / 10)
    on_one_background = (corners - corners.median()).abs().median() < 0.02
    return 0 if on_one_background else round(side / 16)


def is_ink(x: Tensor) -> bool:
    """Whether the pictures are grey, and nearly all black or white."""
    return x.shape[1] == 1 and float(((x - 0.5).abs() > 0.4).float().mean()) > 0.8


def latents_for(x: Tensor) -> int:
    """As many as PCA needs to leave 3% of the variance, since fewer make better sliders."""
    most = min(MOST_LATENTS, x[0].numel() // 4)
    if len(x) < FEW:  # too few pictures to tell
        return most
    rows = (x - x.mean(0)).flatten(1)
    with seeded(0):
        _, variances = principal_axes(rows, most)
    needed = int((variances.cumsum(0) < 0.97 * rows.square().mean(0).sum()).sum())
    return min(most, 16 * (needed // 16 + 2))
