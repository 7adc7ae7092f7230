"""The pass: the reparameterization trick, and the gradients that it lets through."""

import torch
from torch import Tensor

from vae.lab import wire
from vae.lab.lessons.lesson import Lesson, drawn, on_plane, require_plane
from vae.lab.loaded import LoadedModel
from vae.lab.map import examples_scene, holding, no_dots
from vae.lab.pad import read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json
from vae.models.latents import Posterior
from vae.pictures.pixels import to_bytes


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor]:
    require_plane(loaded)
    return read_drawing(loaded, request)[None], wire.numbers(request.get("noise"), 2)


def compute(loaded: LoadedModel, x: Tensor, noise: Tensor) -> dict[str, Tensor]:
    """The pass with the visitor's noise, and the gradients that autograd finds through it."""
    q = loaded.model.posterior(x)
    with torch.inference_mode(False), torch.enable_grad():
        mean, std = q.mean.clone().requires_grad_(), q.std.clone().requires_grad_()
        step = loaded.model(x.clone(), noise=noise.clone(), q=Posterior(mean, 2 * std.log()))
        slopes = torch.autograd.grad(step.reconstruction, [step.z, mean, std])
    return on_plane(loaded, q) | {
        "z": step.z[0],
        "image": to_bytes(step.image[0].detach()),
        "loss": step.reconstruction[0],
        "slopes": torch.cat(slopes),
    }


def declare(panel: Panel) -> Scene:
    pad = drawn(panel, LESSON.view, "small-beta-8")
    panel.place("noise", [1.2, 0.9])
    panel.button("quiet", "No noise", lambda: panel.handlers["noise"]([0, 0]))
    return lambda: (
        pad.scene()
        | {
            "map": examples_scene(pad.loaded, True, holding(pad.loaded, pad.x())),
            "noise": no_dots() | {"title": "Noise ε", "axes": ("ε₁", "ε₂")},
        }
    )


LESSON = Lesson(
    "The pass",
    declare,
    View("pass", read, compute),
    attempt="Drag the noise around, and watch the orange code. With no noise, it lands on the "
    "white mean.",
    idea="The encoder turns your drawing x into a cloud, the posterior, with a mean μ and a width "
    "σ. Noise ε picks one code z in it. Training needs slopes, which say how to lower the loss. "
    "Building z from the noise by plain arithmetic lets them pass back to μ and σ. This is the "
    "reparameterization trick.",
    models="small-beta-8. Its code is two numbers, so that a map can show it whole.",
    formula=(
        "{z@z} = {μ(x)@mean} + {σ(x)@std} · {ε@noise}",
        "{∂loss/∂μ = ∂loss/∂z@slope}",
        "{∂loss/∂σ = ε · ∂loss/∂z@slope}",
    ),
    meanings={
        "z": "The code that is decoded: the orange point.",
        "mean": "The encoder's mean for your drawing x: the white dot.",
        "std": "Its standard deviation along each latent. The ellipse reaches 2σ.",
        "noise": "Noise from N(0, I). It depends on no weight, so it needs no gradient.",
        "slope": "Gradients of the image's loss, by autograd. The arrow points downhill.",
    },
)
