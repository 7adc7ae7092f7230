"""Playground: a small model learns while you watch. Those who may not train get a recording."""

from typing import Any

from vae.errors import InputError
from vae.lab import wire
from vae.lab.lessons.lesson import Lesson
from vae.lab.lessons.playground import training
from vae.lab.lessons.playground.training import RECIPE, RECORDED, Playground
from vae.lab.loaded import LoadedModel
from vae.lab.map import no_dots
from vae.lab.panel import Panel, Scene
from vae.lab.views import View
from vae.lab.wire import Json

BETAS = {beta: f"{beta:g}" for beta in (0, 0.25, 0.5, 1, 2, 4, 8, 16, 25, 50)}
BUSY = 0.025  # seconds of training behind each frame
RECORDING = (
    "Press Play, or scrub. This is a recording at beta 1, since this server does not let visitors "
    "train. Run VAE Lab yourself to change beta as it learns."
)


def read(loaded: LoadedModel, request: Json) -> tuple[Any, ...]:
    if "ticket" not in request:
        return None, int(wire.number(request.get("frame"), 0, len(RECORDED) - 1))
    if not (ground := training.playgrounds.get(str(request["ticket"]))):
        raise InputError("This playground has closed. Reload the page for a new one.")
    beta, rate = wire.number(request.get("beta"), 0.0, 50), wire.number(request.get("rate"), 0.0, 1)
    place = wire.numbers(request.get("place"), 1, 2)
    return ground, bool(request.get("playing")), float(beta), float(rate), place


def compute(loaded: LoadedModel, ground: Playground | None, *asked: Any) -> Json:
    if not ground:
        return training.recorded(*asked)
    playing, beta, rate, place = asked
    with ground.lock:
        ground.train(training.MOST_STEPS * playing, beta, rate, BUSY)
        return ground.frame(place)


def declare(panel: Panel) -> Scene:
    session, like = panel.session, panel.session.catalog.get("small-beta-1")
    scene = {"map": no_dots(like.classes) | {"title": "The codes of 1,000 digits"}}
    if not session.catalog.trusted:
        frames = {i: f"{steps:,}" for i, steps in enumerate(RECORDED)}
        panel.choice("frame", "Recording", frames, 0, "steps")
        panel.view(LESSON.view, like)
        return lambda: scene | {"words": LESSON.words() | {"attempt": RECORDING}}

    kept = session.get("playground ticket")  # with the session, so that a reload finds the run
    ticket = session.history.now["playground ticket"] = training.open_playground(str(kept))
    if kept not in (None, ticket):
        session.notify("The server no longer has your playground, so this one starts afresh.")
    ground = training.playgrounds[ticket]
    beta = panel.choice("beta", "Beta", BETAS, RECIPE.beta, "steps")
    rate = panel.slider("rate", "Learning rate", 1e-4, 0.1, RECIPE.learning_rate, log=True)
    panel.place("place", [0, 0])

    def step() -> None:
        with ground.lock:
            ground.train(1, beta, rate)

    def reset() -> None:
        with ground.lock:
            ground.reset()
        session.set(dict.fromkeys(panel.parts))

    panel.button("step", "Step", step)
    panel.button("reset", "Reset", reset)
    panel.view(LESSON.view, like, ticket=ticket)
    return lambda: scene


LESSON = Lesson(
    "Playground",
    declare,
    View("playground", read, compute, slow=True),
    attempt="Press Play. Set beta to 0 and watch the codes fly apart; then set it to 50.",
    idea="This model starts from random weights, around the average digit. Each step encodes 128 "
    "digits, decodes them, and moves every weight a little way downhill. It never sees a label: "
    "the colours only show you that digits which look alike come to lie together.",
    models="the small preset, on 8,100 bundled digits. The dots are 1,000 others.",
    formula=(
        "loss = {reconstruction@reconstruction} + {β@beta} · {KL@kl}",
        "weights ← weights − {η@rate} · direction",
    ),
    meanings={
        "reconstruction": "Pushes the codes apart, so that the decoder can tell them apart.",
        "beta": "How hard the KL pulls.",
        "kl": "Pulls every posterior toward the prior, the dashed circle.",
        "rate": "The learning rate. Adam makes the direction from recent gradients.",
    },
)
