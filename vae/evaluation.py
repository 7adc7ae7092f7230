"""Figures for a model on held-out pictures: the ELBO, and the importance-sampled likelihood."""

import math
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from vae.config import Binarization
from vae.devices import has_bfloat16
from vae.models.losses import code_costs, draw, draw_costs, loss_terms
from vae.models.model import BATCH, VAE
from vae.models.summary import ACTIVE_VARIANCE
from vae.pictures.pixels import to_pixels

PIXELS = {
    "none": "grey pixels",
    "dynamic": "dynamically binarised",
    "threshold": "binarised at 0.5",
}
DRAWS_AT_ONCE = 1000  # bounds memory, however many draws are asked for
COLLAPSED_KL = 0.5  # nats: not even enough to tell two kinds of picture apart


@torch.no_grad()
def evaluate(
    model: VAE,
    images: Tensor,
    binarize: Binarization = "none",
    draws: int = 0,
    subset: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Figures in nats per image, for `images` as bytes. With `draws`, the likelihood too.

    With `subset`, only that many random images are importance-sampled. They measure the gap
    between ELBO and likelihood, which varies far less from image to image than either does, and
    the gap is taken off the ELBO of all images.
    """
    device = model.offset.device
    generator = torch.Generator(device).manual_seed(seed)
    terms, means = [], []
    for part in images.split(BATCH):
        x = to_pixels(part.to(device), binarize, generator)
        posterior = model.posterior(x)
        terms.append(torch.stack(loss_terms(model, x, posterior, generator), 1))
        means.append(posterior[0])
    per_image = torch.cat(terms).cpu().double()
    reconstruction, kl = per_image.mean(0).tolist()
    active = int((torch.cat(means).var(0, correction=0) > ACTIVE_VARIANCE).sum())
    figures: dict[str, Any] = {"images": len(images), "binarize": binarize}
    if not model.architecture.variational:
        return figures | {"mse": reconstruction, "active_latents": active}
    figures |= {"reconstruction": reconstruction, "kl": kl, "negative_elbo": reconstruction + kl}
    figures["active_latents"] = active
    if not draws:
        return figures
    chosen = torch.randperm(len(images), generator=torch.Generator().manual_seed(seed))[:subset]
    estimates = []
    with tqdm(total=len(chosen), unit=" images", leave=False, delay=1) as bar:
        for indices in chosen.split(max(1, DRAWS_AT_ONCE // draws)):
            x = to_pixels(images[indices].to(device), binarize, generator)
            estimates += importance_sample(model, x, draws, generator).tolist()
            bar.update(len(x))
    figures |= nll_figures(per_image.sum(1), torch.tensor(estimates, dtype=torch.float64))
    return figures | {"draws": draws, "sampled_images": len(chosen)}


def importance_sample(model: VAE, x: Tensor, draws: int, generator: torch.Generator) -> Tensor:
    """Each image's negative ELBO and negative log-likelihood, (N, 2), from the same draws.

    With w = p(x|z) p(z) / q(z|x) and z ~ q(z|x): ELBO = mean(log w), log p(x) = log(mean(w)).
    """
    mean, log_var = model.posterior(x)
    assert log_var is not None
    log_sum = torch.full((len(x),), -math.inf, device=x.device)
    sum_of_logs = torch.zeros(len(x), device=x.device)
    # A few draws carry nearly all the weight. bfloat16 finds them, and float32 weighs them.
    screen = draws % DRAWS_AT_ONCE == 0 and has_bfloat16(x.device)
    for done in range(0, draws, DRAWS_AT_ONCE):
        count = min(DRAWS_AT_ONCE, draws - done)
        z = draw(mean.expand(count, -1, -1), log_var, generator)  # (K, N, D)
        codes = code_costs(model, z, mean, log_var)
        with torch.autocast(x.device.type, torch.bfloat16, enabled=screen):
            log_weight = -codes - draw_costs(model, x, z)
        if screen:
            best = log_weight.topk(count // 10, dim=0).indices, torch.arange(len(x))
            log_weight[best] = -codes[best] - draw_costs(model, x, z[best])
        log_sum = torch.logaddexp(log_sum, log_weight.logsumexp(0))
        sum_of_logs += log_weight.sum(0)
    return -torch.stack([sum_of_logs / draws, log_sum - math.log(draws)], 1)


def nll_figures(negative_elbo: Tensor, estimates: Tensor) -> dict[str, float]:
    def standard_error(values: Tensor) -> float:
        return float(values.std(correction=min(1, len(values) - 1))) / math.sqrt(len(values))

    if len(estimates) == len(negative_elbo):
        return {"nll": float(estimates[:, 1].mean()), "nll_error": standard_error(estimates[:, 1])}
    gap = estimates[:, 0] - estimates[:, 1]
    return {
        "nll": float(negative_elbo.mean() - gap.mean()),
        "nll_error": math.hypot(standard_error(negative_elbo), standard_error(gap)),
        "gap_error": standard_error(gap),
    }


def protocol(figures: dict[str, Any]) -> str:
    """What the figures mean. Only figures with the same protocol can be compared."""
    unit = "mean squared error per pixel" if "mse" in figures else "nats per image"
    words = f"{figures['images']:,} images, {PIXELS[figures['binarize']]}, {unit}"
    if "nll" in figures:
        words += f"; likelihood from {figures['draws']:,} importance draws per image"
    if "gap_error" in figures:
        words += f", as the ELBO of all images less its gap on {figures['sampled_images']:,}"
    return words


def table(figures: dict[str, Any]) -> dict[str, str]:
    names = {"reconstruction": "Reconstruction", "kl": "KL", "negative_elbo": "Negative ELBO"}
    rows = {name: f"{figures[key]:.2f}" for key, name in names.items() if key in figures}
    if "mse" in figures:
        rows["Mean squared error"] = f"{figures['mse']:.4f}"
    if "nll" in figures:
        # On grey pixels the same sum is no likelihood, and must not be set beside one.
        name = "Importance-weighted loss" if figures["binarize"] == "none" else "NLL"
        rows[name] = f"{figures['nll']:.2f} ± {figures['nll_error']:.2f}"
    return rows | {"Active latents": str(figures["active_latents"])}


def report(figures: dict[str, Any], dataset: str) -> str:
    rows = [f"  {name:<26}{value}" for name, value in table(figures).items()]
    lines = [f"Test split of {dataset}: {protocol(figures)}", *rows, collapse_warning(figures)]
    return "\n".join(filter(None, lines))


def collapse_warning(figures: dict[str, Any]) -> str | None:
    none_active = figures["active_latents"] == 0 and figures["images"] >= 10
    if "kl" in figures and (none_active or figures["kl"] < COLLAPSED_KL):
        return (
            "The posterior has collapsed: the codes say next to nothing about the pictures, so all "
            "reconstructions look alike. Try a lower --beta, a --kl-warmup, or more --epochs."
        )
    return None
