"""The one training loop. The data is a single tensor of bytes, so no DataLoader is needed."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from vae.config import Domain
from vae.devices import has_bfloat16
from vae.errors import InputError
from vae.models.losses import importance_weighted_terms, loss_terms
from vae.models.model import VAE
from vae.pictures.pixels import to_pixels
from vae.training.optimizer import Optimizer
from vae.training.presets import Recipe

DRAWS = 5  # for each picture, in importance-weighted epochs
CHUNK = 1024  # pictures turned into floats at once; progress and divergence are checked as often


def new_model(recipe: Recipe, domain: Domain, images: Tensor) -> VAE:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        model = VAE(recipe.architecture, domain)
    hidden = [m for m in [*model.encoder, *model.decoder[:-2]] if isinstance(m, nn.Linear)]
    for layer in hidden:
        layer.weight.detach().mul_(recipe.weight_gain)
    if recipe.start_at_mean:
        model.offset.copy_(to_pixels(images[:2048]).mean(0).logit(eps=1e-3))
    return model


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    if recipe.schedule == "constant":
        return recipe.learning_rate
    warm_up = (step + 1) / min(0.05 * steps, 200)
    cool_down = (steps - step) / (0.8 * steps)
    return recipe.learning_rate * min(warm_up, 1, cool_down)


def train_epoch(
    model: VAE,
    optimizer: Optimizer,
    recipe: Recipe,
    images: Tensor,
    epoch: int,
    advance: Callable[[int], object] = lambda pictures: None,
) -> Tensor:
    """Returns the mean reconstruction and KL of each step, (steps, 2). Epochs count from 0."""
    device = images.device
    # All randomness follows from the seed and the epoch, so a resumed run repeats it exactly.
    generator = torch.Generator(device).manual_seed(recipe.seed * 1_000_003 + epoch)
    if weighted := epoch >= recipe.epochs:
        recipe, done = recipe.importance_stage(), epoch - recipe.epochs
    else:
        done = epoch
    order = torch.randperm(len(images), generator=generator, device=device)
    steps = math.ceil(len(images) / recipe.batch_size)
    bfloat16 = recipe.bfloat16 and has_bfloat16(device)
    step, history = done * steps, []
    for chunk in order.split(recipe.batch_size * max(1, CHUNK // recipe.batch_size)):
        pixels = to_pixels(images.index_select(0, chunk), recipe.binarize, generator)
        terms = []
        for x in pixels.split(recipe.batch_size):
            beta = recipe.beta * min(1, (step + 1) / (recipe.kl_warmup * steps or 1))
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                if weighted:
                    loss, reconstruction, kl = importance_weighted_terms(model, x, DRAWS, generator)
                else:
                    reconstruction, kl = loss_terms(model, x, model.posterior(x), generator)
                    loss = reconstruction + beta * kl
            optimizer.step(loss.mean(), learning_rate(recipe, step, recipe.epochs * steps))
            terms += [reconstruction.detach().mean(), kl.detach().mean()]
            step += 1
        history.append(torch.stack(terms).view(-1, 2).cpu())
        require_finite(history[-1], recipe, epoch)
        advance(len(chunk))
    return torch.cat(history)


def require_finite(values: Tensor, recipe: Recipe, epoch: int) -> None:
    if not values.isfinite().all():
        raise InputError(
            f"Training diverged in epoch {epoch + 1}: the loss is no longer a number. "
            f"Start a new run with a --learning-rate well below {recipe.learning_rate:g}."
        )
