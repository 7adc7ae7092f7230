"""Beta: the price of information, from a plain autoencoder to posterior collapse."""

from torch import Tensor

from vae import sheets
from vae.lab import wire
from vae.lab.lessons.lesson import Lesson, on_plane, require_plane
from vae.lab.loaded import LoadedModel, per_model
from vae.lab.map import examples_scene
from vae.lab.pad import Pad, read_drawing
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.pixels import to_bytes
from vae.storage.records import terms

FAMILY = {f"small-beta-{beta}": str(beta) for beta in (0, 1, 4, 8, 16, 64)}


def read(loaded: LoadedModel, request: Json) -> tuple[Tensor]:
    require_plane(loaded)
    return (read_drawing(loaded, request)[None],)


def compute(loaded: LoadedModel, x: Tensor) -> dict[str, Tensor]:
    model, q = loaded.model, loaded.model.posterior(x)
    return on_plane(loaded, q) | {"image": to_bytes(model.decode(q.mean, model.labels_for(x))[0])}


@per_model
def member(loaded: LoadedModel) -> Json:
    model = loaded.model
    assert model.record["test"]
    test = terms(model.record["test"])
    return {
        "beta": model.record["recipe"]["beta"],
        "map": examples_scene(loaded),
        "samples": wire.data_url(sheets.grid(model.sample(24, seed=0, source="prior"), 12)),
        "rate": test["kl"],
        "distortion": test["reconstruction"],
    }


def declare(panel: Panel) -> Scene:
    get = panel.session.catalog.get
    pad = Pad(panel, get(panel.choice("model", "Beta", FAMILY, "small-beta-1", "steps")))
    pad.feeds(LESSON.view, pad.loaded)
    del panel.views[0]["model"]  # the slider chooses it, even in mid-drag
    return lambda: pad.scene() | {"family": {name: member(get(name)) for name in FAMILY}}


LESSON = Lesson(
    "Beta",
    declare,
    View("beta", read, compute),
    attempt="Slide from 0 to 64. Between which two betas do the digits disappear from the samples?",
    idea="Beta is the price of information. At 0 the KL is free: σ shrinks to nothing and the "
    "codes ignore the prior, as in a plain autoencoder. As beta rises, the codes say less and the "
    "reconstructions blur. When nothing is worth its price, every image is the average digit. "
    "That is posterior collapse.",
    models="small-beta-0 to small-beta-64: six models from one command, with only beta changed.",
    formula=("loss = {reconstruction@distortion} + {β@beta} · {KL@rate}",),
    meanings={
        "distortion": "The reconstruction loss, averaged over the test digits. It is also called "
        "distortion.",
        "beta": "What one nat of KL costs, in nats of reconstruction loss.",
        "rate": "The mean KL to the prior, also called the rate. At beta 0, only a floor on σ "
        "keeps it finite.",
    },
)
