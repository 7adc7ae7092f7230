"""The bound: from the ELBO to the likelihood, by importance sampling."""

import math

import torch
from torch import Tensor

from vae.interface import Model
from vae.lab.lessons.lesson import Lesson, drawn, on_plane, require_plane
from vae.lab.loaded import LoadedModel, per_model
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View, fixed_noise
from vae.lab.wire import Json
from vae.models.objectives import importance_bound, log_weights
from vae.pictures.pixels import to_bytes

COUNTS = (1, 2, 10, 20, 100, 200, 1000)  # each divides the next


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor]:
    require_plane(loaded)
    return (read_drawing(loaded, request)[None].round(),)


def compute(loaded: LoadedModel, x: Tensor) -> dict[str, Tensor]:
    """For each count, the mean estimate of as many groups as 1,000 draws make, and its error."""
    model, q = loaded.model, loaded.model.posterior(x)
    step = model(x, noise=fixed_noise(2, COUNTS[-1])[1:, None], q=q)
    log_w = log_weights(model, step)[:, 0]
    groups = [-importance_bound(log_w.view(-1, count).T) for count in COUNTS]
    relative = (log_w - log_w.max()).exp()
    # A few groups say little about their own spread, so then it comes from that of the weights.
    of_weights = relative.std() / relative.mean() / COUNTS[-1] ** 0.5
    errors = [g.std() / len(g) ** 0.5 if len(g) >= 20 else of_weights for g in groups]
    return on_plane(loaded, q) | {
        "seen": to_bytes(x[0]),
        "curve": torch.stack([group.mean() for group in groups]),
        "errors": torch.stack(errors),
        "draws": torch.column_stack([step.z[:, 0], log_w]).round(decimals=2),
    }


def log_likelihood(model: Model, x: Tensor) -> float:
    """log of the integral of p(x|z) p(z): on a coarse grid, then finely in its best cells."""

    def log_joint(z: Tensor) -> Tensor:
        return model.prior.log_prob(z) - model.likelihood.loss(model.logits(z), x)

    def grid(cell: float, side: int) -> Tensor:
        return torch.cartesian_prod(*[cell * (torch.arange(side) - (side - 1) / 2)] * 2)

    coarse = grid(0.15, 64)
    fine = coarse[log_joint(coarse).topk(100).indices, None] + grid(0.03, 5)
    return float(log_joint(fine.flatten(0, 1)).logsumexp(0)) + 2 * math.log(0.03)


@per_model
def goal(loaded: LoadedModel, pixels: tuple[float, ...]) -> float:
    return log_likelihood(loaded.model, torch.tensor(pixels).view(1, *loaded.model.domain.shape))


def declare(panel: Panel) -> Scene:
    pad = drawn(panel, LESSON.view, "small-beta-8")
    panel.choice("count", "Draws K", {count: f"{count:,}" for count in COUNTS}, 1, "steps")
    x = pad.x()
    return lambda: (
        pad.scene()
        | {
            "counts": COUNTS,
            "goal": None if x is None else goal(pad.loaded, tuple(x.round().flatten().tolist())),
        }
    )


LESSON = Lesson(
    "The bound",
    declare,
    View("bound", read, compute),
    attempt="Slide K up to 1,000. Then draw something odd: does the gap close as fast?",
    idea="How likely does the model find your drawing x? That is log p(x), and higher is better. "
    "It is a sum over every code, too many to try. So we take K codes from the encoder's cloud q, "
    "and weigh each. On average, one gives the ELBO, and more climb toward log p(x). Only that "
    "average is a bound: an estimate of it can pass the goal by luck.",
    models="small-beta-8. Two latents are few enough to find the goal on a grid.",
    formula=(
        "{ELBO@elbo} ≤ {𝔼[log((w₁ + … + wₖ) / K)]@estimate}",
        "  ≤ {log p(x)@exact}",
        "{w = p(x | z) p(z) / q(z | x)@weight}",
    ),
    meanings={
        "elbo": "The bound with one draw.",
        "estimate": "Estimated from 1,000 draws in groups of K. Bars reach two standard errors.",
        "exact": "The log-likelihood of your drawing, once its pixels are rounded to 0 or 1.",
        "weight": "Each dot is a draw. The larger the dot, the larger its weight.",
    },
)
