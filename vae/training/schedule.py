"""How a run is divided: into intervals of steps, each of which ends with validation and a save."""

import math
from dataclasses import dataclass
from itertools import pairwise

from vae.training.recipe import Recipe

INTERVALS = 10  # of a run that is counted in steps, unless they would be longer than
LONGEST = 1000


@dataclass(frozen=True)
class Interval:
    recipe: Recipe  # of its stage; importance epochs have their own
    seed: int  # all its randomness follows from this, so a resumed run repeats it exactly
    steps: range  # counted from the start of its stage
    stage_steps: int
    pictures: int  # that it shows the model
    unit: str  # "epoch" or "step", and how many of them are
    done: int  # by its end, out of the run's
    total: int


def steps_per_epoch(recipe: Recipe, pictures: int) -> int:
    return math.ceil(pictures / recipe.batch_size)


def schedule(recipe: Recipe, pictures: int) -> list[Interval]:
    intervals: list[Interval] = []

    def add(stage: Recipe, marks: list[int], unit: str, before: int, total: int) -> None:
        for number, (start, end) in enumerate(pairwise(marks), 1):
            seed = recipe.seed * 1_000_003 + len(intervals)
            by_step = ((end - start) * min(stage.batch_size, pictures), unit, end, total)
            counts = by_step if unit == "step" else (pictures, unit, before + number, total)
            intervals.append(Interval(stage, seed, range(start, end), marks[-1], *counts))

    def epochs(stage: Recipe) -> list[int]:
        return [epoch * steps_per_epoch(stage, pictures) for epoch in range(stage.epochs + 1)]

    before = 0 if recipe.steps else recipe.epochs
    total = before + recipe.importance_epochs
    if recipe.steps:
        length = min(LONGEST, math.ceil(recipe.steps / INTERVALS))
        add(recipe, [*range(0, recipe.steps, length), recipe.steps], "step", 0, recipe.steps)
    else:
        add(recipe, epochs(recipe), "epoch", 0, total)
    if recipe.importance_epochs:
        add(stage := recipe.importance_stage(), epochs(stage), "epoch", before, total)
    return intervals


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    if recipe.schedule == "constant":
        return recipe.learning_rate
    warm_up = (step + 1) / min(max(0.05 * steps, min(20, steps / 3)), 200)
    cool_down = (steps - step) / (0.8 * steps)
    return recipe.learning_rate * min(warm_up, 1, cool_down)


def kl_weight(recipe: Recipe, step: int, pictures: int) -> float:
    """KL annealing: from near 0 up to 1, over the recipe's `kl_warmup` epochs."""
    return min(1, (step + 1) / (recipe.kl_warmup * steps_per_epoch(recipe, pictures) or 1))
