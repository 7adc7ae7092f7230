"""Measures a model on held-out pictures: its terms, and the importance-sampled likelihood."""

import math
import time
from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor
from tqdm import tqdm

from vae.config import Binarization
from vae.devices import BATCH, has_bfloat16
from vae.errors import InputError
from vae.interface import Model
from vae.models.latents import is_active
from vae.models.model import Pass
from vae.models.objectives import Terms, importance_bound, log_weights, pass_terms
from vae.pictures.pixels import to_pixels
from vae.storage.records import Figures

Score = Callable[[Model, Tensor], tuple[Pass, Terms]]
DRAWS_AT_ONCE = 1000  # bounds memory, however many draws are asked for


def one_draw(model: Model, x: Tensor) -> tuple[Pass, Terms]:
    step = model(x, q=model.posterior(x))
    return step, pass_terms(model, step)


def evaluate(
    model: Model,
    images: Tensor,
    binarize: Binarization = "none",
    draws: int = 0,
    subset: int | None = None,
    seed: int = 0,
    seconds: float = math.inf,
    score: Score = one_draw,
) -> Figures:
    """The mean of each term, for `images` as bytes. With `draws`, the likelihood too.

    With `subset` or `seconds`, only that many random images are importance-sampled, or as many as
    there is time for. They measure the gap between ELBO and likelihood, which varies far less from
    image to image than either does, and the gap is taken off the ELBO of all images.
    """
    if images.dtype != torch.uint8 or images.shape[1:] != model.offset.shape or not len(images):
        shape = ", ".join(map(str, model.offset.shape))
        raise InputError(f"The images must be a tensor of bytes (uint8), shaped (N, {shape}).")
    deadline = time.monotonic() + seconds
    device, means, losses = model.device, [], []
    totals: dict[str, float] = defaultdict(float)
    with model.measuring(seed):
        for part in images.split(BATCH):
            step, terms = score(model, to_pixels(part.to(device), binarize))
            for name, term in terms.items():
                totals[name] += float(term.mean()) * len(part) / len(images)
            means.append(step.mean)
            losses.append(step.reconstruction + step.kl)
        active = int(is_active(torch.cat(means).var(0, correction=0)).sum())
        figures = Figures(
            images=len(images),
            binarize=binarize,
            unit=model.likelihood.unit,
            prior=model.prior.title,
            active_latents=active,
        )
        figures.update(totals)  # type: ignore[typeddict-item]
        if draws and model.latent_kind.has_kl:
            chosen = images[torch.randperm(len(images))[:subset]]
            bounds = []
            with tqdm(total=len(chosen), unit=" images", leave=False, delay=1) as bar:
                for part in chosen.split(max(1, DRAWS_AT_ONCE // draws)):
                    log_w = sample_weights(model, to_pixels(part.to(device), binarize), draws)
                    bounds.append(torch.stack([-log_w.mean(0), importance_bound(log_w)]))
                    bar.update(len(part))
                    if len(bounds) > 1 and time.monotonic() > deadline:
                        break
            elbo, nll = torch.cat(bounds, 1).cpu()
            add_likelihood(figures, torch.cat(losses).cpu(), elbo, nll)
            figures.update({"draws": draws, "sampled_images": len(nll)})
    return figures


def sample_weights(model: Model, x: Tensor, draws: int) -> Tensor:
    """Log importance weights, (draws, N)."""
    q, label, parts = model.posterior(x), model.labels_for(x), []
    # A few draws carry nearly all the weight. bfloat16 finds them, and float32 weighs them.
    screen = draws % DRAWS_AT_ONCE == 0 and has_bfloat16(x.device)
    for done in range(0, draws, DRAWS_AT_ONCE):
        noise = torch.randn(min(DRAWS_AT_ONCE, draws - done), *q.mean.shape, device=x.device)
        with torch.autocast(x.device.type, torch.bfloat16, enabled=screen):
            log_w = log_weights(model, model(x, label, noise=noise, q=q))
        if screen:
            best = log_w.topk(len(noise) // 10, dim=0).indices, torch.arange(len(x))
            log_w[best] = log_weights(model, model(x, label, noise=noise[best], q=q))
        parts.append(log_w)
    return torch.cat(parts)


def add_likelihood(figures: Figures, every_elbo: Tensor, elbo: Tensor, nll: Tensor) -> None:
    """From the negative ELBO of every image, and both bounds of those that were sampled."""

    def standard_error(values: Tensor) -> float:
        return float(values.std(correction=min(1, len(values) - 1))) / math.sqrt(len(values))

    if len(nll) == len(every_elbo):
        figures.update({"nll": float(nll.mean()), "nll_error": standard_error(nll)})
        return
    gap = elbo - nll
    figures["nll"] = float(every_elbo.mean() - gap.mean())
    figures["nll_error"] = math.hypot(standard_error(every_elbo), standard_error(gap))
    figures["gap_error"] = standard_error(gap)
