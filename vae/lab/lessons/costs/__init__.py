"""The two terms of the loss, and how they pull against each other."""

import torch
from torch import Tensor

from vae.lab import wire
from vae.lab.lessons.lesson import Lesson, drawn, on_plane, require_plane
from vae.lab.loaded import LoadedModel
from vae.lab.map import examples_scene, holding
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View, fixed_noise
from vae.lab.wire import Json
from vae.models.latents import Posterior
from vae.pictures.pixels import to_bytes

NARROWEST, WIDEST = 0.003, 3.0
CLOSE = 0.5  # how far a close-up reaches from the encoder's mean


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor, Tensor]:
    require_plane(loaded)
    std = wire.numbers([request.get("std-1"), request.get("std-2")], 1, 2).clamp(1e-4, 10)
    return read_drawing(loaded, request)[None], wire.numbers(request.get("mean"), 1, 2), std


def compute(loaded: LoadedModel, x: Tensor, mean: Tensor, std: Tensor) -> dict[str, Tensor]:
    """The reconstruction loss and the KL, for the visitor's posterior and then the encoder's."""
    yours, encoders = Posterior(mean, 2 * std.log()), loaded.model.posterior(x)
    step = loaded.model(x, noise=fixed_noise(2)[1:, None], q=Posterior.join([yours, encoders]))
    return {
        "ellipses": torch.stack([on_plane(loaded, q)["ellipse"] for q in (yours, encoders)]),
        "terms": torch.stack([step.reconstruction.mean(0), step.kl], 1),
        "images": to_bytes(step.image[:4, 0]),
    }


def declare(panel: Panel) -> Scene:
    pad = drawn(panel, LESSON.view, "small-beta-1")
    q = pad.loaded.model.encode(pad.loaded.example(0) if (x := pad.x()) is None else x)
    panel.place("mean", wire.encoded(q.mean[0]))
    for i, std in enumerate(wire.encoded(q.std[0].clamp(NARROWEST, WIDEST)), 1):
        panel.slider(f"std-{i}", f"σ of latent {i}", NARROWEST, WIDEST, std, log=True)
    close = panel.switch("close", "Close up")

    def become(mean: list[int] | None, std: float | None) -> None:
        values = {"mean": mean, "std-1": std, "std-2": std}
        panel.session.set({f"{panel.name}.{name}": value for name, value in values.items()})

    panel.button("encoder", "The encoder's own", lambda: become(None, None))
    panel.button("prior", "The prior", lambda: become([0, 0], 1.0))
    near = (*(q.mean[0] - CLOSE).tolist(), *(q.mean[0] + CLOSE).tolist())
    return lambda: (
        pad.scene()
        | {"map": examples_scene(pad.loaded, True, near if close else holding(pad.loaded, x))}
    )


LESSON = Lesson(
    "The two terms",
    declare,
    View("costs", read, compute),
    attempt="Your cloud is orange on the map, and the encoder's is white. Drag yours, and set "
    "each σ. Make the KL zero. Then look close up, and try to beat the encoder's sum.",
    idea="The reconstruction loss (blue bar) wants a narrow cloud, right where the decoder paints "
    "your drawing best. The KL (orange bar) wants the prior: the dashed bell curve, centred and "
    "with a σ of 1. Training lowers their sum, the negative ELBO or evidence lower bound. One "
    "encoder serves every drawing, so it is seldom quite the best for yours.",
    models="small-beta-1: two latents, trained on the plain ELBO.",
    formula=("−ELBO = {𝔼[−log p(x | z)]@reconstruction}", "  + {KL(q(z | x) ‖ p(z))@kl}"),
    meanings={
        "reconstruction": "What the decoded images get wrong, estimated from 64 draws of z.",
        "kl": "How far your Gaussian q, in orange, lies from the prior p, dashed. Both reach 2σ.",
    },
)
