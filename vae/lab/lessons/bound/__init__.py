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
    # A lone group has no spread of its own, so its error comes from that of the weights.
    errors = [*(group.std() / len(group) ** 0.5 for group in groups[:-1])]
    errors.append(relative.std() / relative.mean() / COUNTS[-1] ** 0.5)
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
    idea="log p(x) is an integral over every code. Draw K codes from the posterior, weigh each, "
    "and take the log of the mean weight. On average that is the ELBO for one draw, and it climbs "
    "toward log p(x) as K grows. Only the average is a bound: the chart shows estimates of it, "
    "and an estimate can pass the goal by luck. Two latents are few enough to find that goal on a "
    "grid.",
    models="small-beta-8: its posterior is wider than the true one, which leaves a gap to close.",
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
