"""Draw: one pass through the model, and its ELBO."""

from typing import TypedDict

import torch
from torch import Tensor

from vae.interface import Model
from vae.live.inputs import DRAWS, fixed_noise
from vae.live.panels import Pad, Panel, drawing_view, pad
from vae.live.subject import Subject
from vae.live.visitor import Visitor
from vae.live.wire import Json, palette
from vae.models.model import Pass
from vae.models.priors import NormalPrior


class Scene(TypedDict):
    pad: Pad
    size: str
    palette: Json  # of the difference
    latents: int
    reach: float  # of the code's chart
    draws: int  # 0 for an autoencoder, which has nothing to draw from
    bound: tuple[str, str] | None  # the negative ELBO, and what it is made of


def panel(me: Visitor, subject: Subject) -> Panel:
    model, drawing, x = subject.model, me.drawing(subject), me.readable_input(subject)
    canvas, state = pad(me, drawing, "draw")
    scene = Scene(
        pad=canvas,
        size="{2}×{1}".format(*model.domain.shape),
        palette=palette(),
        latents=model.latents,
        reach=float(model.summary.bounds.abs().max().clamp(min=3).ceil()),
        draws=DRAWS * model.variational,
        bound=negative_elbo(model, x) if x is not None and model.variational else None,
    )
    state["draw"] = int(model.variational and me.control("draw.random", False))
    return Panel("draw", scene, [drawing_view("draw", me, drawing, subject)], state)


def every_draw(model: Model, x: Tensor) -> Pass:
    """The mean, then each of the draws that the page can show."""
    return model(x, fixed_noise(model.latents)[: 1 + DRAWS * model.variational, None])


def kl_by_latent(model: Model, step: Pass) -> Tensor:
    return step.q.kl(model.prior, step.z[1:]).flatten(0, -2).mean(0)


def negative_elbo(model: Model, x: Tensor) -> tuple[str, str]:
    step = every_draw(model, x)
    reconstruction, kl = (
        float(step.reconstruction[1:].mean()),
        float(kl_by_latent(model, step).sum()),
    )
    parts = f"{reconstruction:.1f} over {DRAWS} draws + KL {kl:.1f} to {model.prior.title}"
    return f"{reconstruction + kl:.1f} nats", parts


def code_table(model: Model, x: Tensor) -> list[list[object]]:
    """A row for each latent."""
    step = every_draw(model, x)
    columns = {"latent": torch.arange(1, 1 + model.latents), "mean": step.mean[0]}
    if model.variational:
        columns["std"] = step.q.std[0]
        columns["kl_to_normal"] = step.q.kl(NormalPrior(model.latents), step.z)[0]
        columns["kl_to_own_prior"] = kl_by_latent(model, step)
        columns |= {f"draw_{k}": z[0] for k, z in enumerate(step.z[1:], 1)}
    return table(columns)


def pixel_table(model: Model, x: Tensor) -> list[list[object]]:
    """A row for each pixel. In doubles, so that no chance is rounded to exactly 1."""
    images = model.read(x).logits(every_draw(model, x).z).double().sigmoid().flatten(1)
    columns = {"pixel": torch.arange(1, 1 + x.numel()), "input": x.flatten(), "at_mean": images[0]}
    return table(columns | {f"draw_{k}": image for k, image in enumerate(images[1:], 1)})


def table(columns: dict[str, Tensor]) -> list[list[object]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [list(columns), *map(list, rows)]
