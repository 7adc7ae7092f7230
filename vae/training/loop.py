"""The one training loop. The data is a single tensor of bytes, so no DataLoader is needed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from vae.config import Domain
from vae.data.splits import Split
from vae.devices import has_bfloat16, seeded
from vae.interface import Model
from vae.models.layers import Stack
from vae.models.model import VAE, Pass
from vae.models.objectives import OBJECTIVES, Terms, Tuning
from vae.pictures.damage import damaged
from vae.pictures.pixels import to_pixels
from vae.training.augment import shifted, warped
from vae.training.optimizer import Optimizer
from vae.training.recipe import Recipe
from vae.training.schedule import Stretch, learning_rate, steps_per_epoch

CHUNK = 1024  # pictures turned into floats at once; progress and divergence are checked as often


def new_model(recipe: Recipe, domain: Domain, images: Tensor) -> Model:
    with seeded(recipe.seed):
        model = Model.build(recipe.architecture, domain)
    average = to_pixels(images[:2048]).mean(0)
    if recipe.start_at_mean:
        start_at = getattr(model.decoder, "start_at", model.offset.copy_)  # see own/adapters.py
        start_at(average.logit(eps=0.02 if recipe.centre_input else 1e-3))
    if recipe.centre_input:
        model.centre.copy_(average)
    if recipe.start_narrow and model.variational and isinstance(model.encoder, Stack):
        model.encoder.narrow_output()
    return model


@dataclass(frozen=True)
class Scorer:
    """A recipe's objective on one batch. Training and validation both use it."""

    recipe: Recipe
    pictures: int
    paper: float = 0.0  # what a gap in a damaged picture shows

    def __call__(self, model: VAE, x: Tensor) -> tuple[Pass, Terms]:
        recipe = self.recipe
        noise = torch.randn(recipe.draws, len(x), model.latents, device=x.device).squeeze(0)
        seen = damaged(x, recipe.corrupt, self.paper) if recipe.corrupt is not None else x
        step = model(x, noise, model.posterior(seen))  # the cost is always of the whole picture
        tuning = Tuning(recipe.beta, recipe.free_bits, recipe.mmd_weight, self.pictures, x)
        loss, terms = OBJECTIVES[recipe.objective](model, step, tuning)
        return step, {"loss": loss} | terms


def train_step(
    model: VAE, optimizer: Optimizer, score: Scorer, x: Tensor, rate: float, warmth: float = 1.0
) -> Terms:
    """Below a `warmth` of 1, only that share of the loss beyond reconstruction counts."""
    bfloat16 = score.recipe.bfloat16 and has_bfloat16(x.device)
    with torch.autocast(x.device.type, torch.bfloat16, enabled=bfloat16):
        step, terms = score(model, x)
    loss = terms["loss"].mean()
    optimizer.step(loss if warmth >= 1 else step.reconstruction.mean().lerp(loss, warmth), rate)
    return {name: term.detach().mean() for name, term in terms.items()}


def train_stretch(
    model: Model,
    optimizer: Optimizer,
    stretch: Stretch,
    data: Split,
    advance: Callable[[int], object] = lambda pictures: None,
    after_step: Callable[[], object] = lambda: None,
) -> Terms:
    """Returns each term at each step. It ends early if the loss stops being a number."""
    recipe, steps, history = stretch.recipe, iter(stretch.steps), []
    images = data.images
    score = Scorer(recipe, len(images), float(model.domain.light_background))
    warm_steps = recipe.kl_warmup * steps_per_epoch(recipe, len(images)) or 1
    batch = min(recipe.batch_size, len(images))
    with seeded(stretch.seed, images.device):
        for chunk, labels in chunks(stretch, data):
            for x, y in zip(chunk.split(batch), labels.split(batch), strict=True):
                rate = learning_rate(recipe, step := next(steps), stretch.stage_steps)
                warmth = (step + 1) / warm_steps
                history.append(train_step(model.given(y), optimizer, score, x, rate, warmth))
                after_step()
            advance(len(chunk))
            if not history[-1]["loss"].isfinite():
                break
    return {name: torch.stack([row[name] for row in history]).cpu() for name in history[0]}


def chunks(stretch: Stretch, data: Split) -> Iterator[tuple[Tensor, Tensor]]:
    """The stretch's pictures and labels in random order, a whole number of batches at a time."""
    recipe, images, count = stretch.recipe, data.images, len(data)
    passes = range(math.ceil(stretch.pictures / count))
    order = torch.cat([torch.randperm(count, device=images.device) for _ in passes])
    batch = min(recipe.batch_size, count)
    for chosen in order[: stretch.pictures].split(batch * max(1, CHUNK // batch)):
        varied = warped(shifted(images.index_select(0, chosen), recipe.shift), recipe.warp)
        yield to_pixels(varied, recipe.binarize), data.labels[chosen]
