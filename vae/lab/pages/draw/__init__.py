"""Draw: one pass through the model, while the pen moves."""

from functools import partial

import torch
from torch import Tensor

from vae import sheets
from vae.analysis import anomaly, classes
from vae.devices import has_bfloat16
from vae.interface import Model
from vae.lab import wire
from vae.lab.loaded import LoadedModel
from vae.lab.pad import Pad, read_drawing
from vae.lab.pages.draw import figures
from vae.lab.panel import Panel, Scene
from vae.lab.views import CROWD, DRAWS, View, fixed_noise
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes

SENTENCE = (
    "A variational autoencoder (VAE) learns to squeeze a picture into a few numbers and to paint "
    "it back, so that it can also invent new pictures. Draw on the left, and watch."
)


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor, Tensor, Tensor]:
    """The input; which draw to decode, where 0 is the mean; and the class, or -1 for its own."""
    draw = wire.number(request.get("draw", 0), 0, DRAWS)
    return read_drawing(loaded, request), draw, loaded.read_label(request, -1)


def compute(loaded: LoadedModel, x: Tensor, draw: Tensor, label: Tensor) -> dict[str, Tensor]:
    model, crowded = loaded.model, len(x) >= CROWD and has_bfloat16(x.device)
    # In a crowd, speed matters more than a grey level or two.
    with torch.autocast("cpu", torch.bfloat16, enabled=crowded):
        q = model.posterior(x)
    probabilities, doubt = classes.classify(model, x, q.mean)
    label = label.where(label >= 0, probabilities.argmax(1))
    z = model.latent_kind.sample(q, fixed_noise(model.latents)[draw])
    with torch.autocast("cpu", torch.bfloat16, enabled=crowded):
        at_mean = model.logits(q.mean, label).sigmoid()
        image = model.logits(z, label).sigmoid() if draw.any() else at_mean
    likeliest = probabilities.topk(min(2, probabilities.shape[1]))
    lost = sheets.ink_lost(x, image, model.domain.light_background)
    return {
        "seen": to_bytes(x),
        "image": to_bytes(image),
        "difference": to_bytes((lost + 1) * (127 / 255)),  # as places in the scene's palette
        "mean": q.mean,
        "std": q.std,
        **({"z": z} if draw.any() else {}),  # otherwise it is the mean
        "likeliest": likeliest.indices,
        "probability": likeliest.values[:, 0],
        "unusual": anomaly.percentile(model, anomaly.score(model, x, q.mean, at_mean, doubt)),
    }


VIEW = View("draw", read, compute, batched=True)


def page(panel: Panel) -> Scene:
    loaded = panel.model("Draw", SENTENCE)
    model, pad, label = loaded.model, Pad(panel, loaded), panel.label(loaded.model.decoder_classes)
    pad.feeds(VIEW, loaded)
    x, draws = pad.x(), DRAWS * model.latent_kind.has_kl
    modes = {False: "The mean", True: "Random draws"}
    panel.input["draw"] = int(draws and panel.choice("random", "Decode", modes, False, "buttons"))
    for what, table in (("Code", figures.code_table), ("Pixels", figures.pixel_table)):
        file = f"{loaded.name} {what} of the drawing"
        rows = list if x is None else partial(table, model, x, label)
        panel.table(what.lower(), f"{what} as CSV", file, rows, x is not None)
    return lambda: (
        pad.scene()
        | {
            "shape": model.domain.shape,
            "palette": wire.packed(sheets.tinted(torch.linspace(-1, 1, 255))),
            "latents": model.latents,
            "reach": float(model.summary.bounds.abs().max().clamp(min=3).ceil()),
            "draws": draws,
            "terms": figures.terms(model, x, label),
            "likeness": likeness(model),
            "explanations": figures.explanations(model),
        }
    )


def likeness(model: Model) -> Json:
    """How to put the likeliest classes into words. From the percentile `strange`, none is named."""
    digits = model.domain.kind == "digits"
    return {
        "classes": model.domain.classes if len(model.learned_classes) > 1 else (),
        "things": "digits" if digits else "pictures",
        "sure": 0.85,
        "strange": 99 if digits else 95,  # only the digit reader was taught what is of no class
    }
