"""The one training loop. The data is a single tensor of bytes, so no DataLoader is needed."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from vae.data.splits import Split
from vae.devices import has_bfloat16, seeded
from vae.models.model import VAE, Pass
from vae.models.objectives import OBJECTIVES, Terms, Tuning
from vae.pictures.damage import damaged
from vae.pictures.pixels import to_pixels
from vae.training.augment import shifted, warped
from vae.training.optimizer import Optimizer
from vae.training.recipe import Recipe
from vae.training.schedule import Interval, kl_weight, learning_rate

CHUNK = 1024  # pictures turned into floats at once; progress and divergence are checked as often


def train_interval(
    model: VAE,
    optimizer: Optimizer,
    interval: Interval,
    data: Split,
    after_step: Callable[[], object],
    after_chunk: Callable[[int], object],
) -> Terms:
    """Returns each term at each step. It ends early if the loss stops being a number."""
    recipe, steps, history = interval.recipe, iter(interval.steps), []
    batch = min(recipe.batch_size, len(data))
    with seeded(interval.seed, model.device):
        for images, labels in chunks(interval, data):
            for x, label in zip(images.split(batch), labels.split(batch), strict=True):
                optimizer.rate = learning_rate(recipe, number := next(steps), interval.stage_steps)
                annealing = kl_weight(recipe, number, len(data))
                history.append(train_step(model, optimizer, x, label, recipe, len(data), annealing))
                after_step()
            after_chunk(len(images))
            if not history[-1]["loss"].isfinite():
                break
    return {name: torch.stack([row[name] for row in history]).cpu() for name in history[0]}


def train_step(
    model: VAE,
    optimizer: Optimizer,
    x: Tensor,  # (N, C, H, W), a batch
    label: Tensor | None,  # (N,), its classes
    recipe: Recipe,
    pictures: int,  # in all the data
    annealing: float = 1.0,
) -> Terms:
    bfloat16 = recipe.bfloat16 and has_bfloat16(x.device)
    with torch.autocast(x.device.type, torch.bfloat16, enabled=bfloat16):
        step = forward_pass(model, x, label, recipe)
        terms = compute_loss(model, step, x, recipe, pictures)
    loss = terms["loss"]  # by default the negative ELBO: reconstruction + KL
    if annealing < 1:  # KL annealing: at first, only the reconstruction counts in full
        loss = step.reconstruction.mean().lerp(loss, annealing)

    optimizer.zero_grad()
    loss.backward()  # the gradient of the loss, for every weight
    optimizer.step()  # moves each weight a little way downhill
    return {name: term.detach().mean() for name, term in terms.items()}


def forward_pass(model: VAE, x: Tensor, label: Tensor | None, recipe: Recipe) -> Pass:
    """Encodes, draws a code and decodes it."""
    noise = torch.randn(recipe.draws, len(x), model.latents, device=x.device).squeeze(0)
    seen = x
    if recipe.corrupt is not None:  # a denoising VAE is still scored against the whole picture
        seen = damaged(x, recipe.corrupt, float(model.domain.light_background))
    return model(x, label, noise=noise, q=model.posterior(seen))


def compute_loss(model: VAE, step: Pass, x: Tensor, recipe: Recipe, pictures: int) -> Terms:
    """The "loss" of the recipe's objective, and the terms that are logged beside it."""
    tuning = Tuning(recipe.beta, recipe.free_bits, recipe.mmd_weight, pictures, x)
    loss, terms = OBJECTIVES[recipe.objective](model, step, tuning)
    return {"loss": loss.mean()} | terms


def chunks(interval: Interval, data: Split) -> Iterator[tuple[Tensor, Tensor]]:
    """The interval's pictures and labels in random order, a whole number of batches at a time."""
    recipe, images, count = interval.recipe, data.images, len(data)
    passes = range(math.ceil(interval.pictures / count))
    order = torch.cat([torch.randperm(count, device=images.device) for _ in passes])
    batch = min(recipe.batch_size, count)
    for chosen in order[: interval.pictures].split(batch * max(1, CHUNK // batch)):
        varied = warped(shifted(images.index_select(0, chosen), recipe.shift), recipe.warp)
        yield to_pixels(varied, recipe.binarize), data.labels[chosen]
