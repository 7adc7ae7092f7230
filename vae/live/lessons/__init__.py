"""Learn: the panel of each lesson. `texts.py` has their words, `lesson_frames.py` their sums."""

from collections.abc import Callable
from typing import Any, TypedDict

import torch

from vae import sheets
from vae.live import lesson_frames, playground, wire
from vae.live.lessons.texts import TEXTS
from vae.live.panels import Pad, Panel, drawing_view, pad
from vae.live.panels.plane import MapScene, map_scene
from vae.live.subject import Subject, per_subject
from vae.live.visitor import Visitor
from vae.live.wire import Json
from vae.records import terms

BETAS = (0, 1, 4, 8, 16, 64)
DOTS = 1000


class Words(TypedDict):
    idea: str
    formula: list[list[tuple[str, str]]]
    meanings: dict[str, str]
    attempt: str
    models: str


class Scene(TypedDict, total=False):
    words: Words
    pad: Pad
    map: MapScene | None
    family: list["Member"]
    counts: tuple[int, ...]
    exact: float | None
    frames: int  # of a recording; 0 for a live playground
    longest: int


class Member(TypedDict):
    name: str
    beta: float
    map: MapScene | None
    samples: str
    rate: float
    distortion: float


def words(name: str) -> Words:
    text = TEXTS[name]
    return Words(
        idea=text.idea,
        formula=text.terms(),
        meanings=text.meanings,
        attempt=text.attempt,
        models=text.models,
    )


def drawn(
    me: Visitor, name: str, view: str, models: list[str], scene: Scene, **state: Any
) -> Panel:
    """A lesson on the visitor's drawing."""
    subjects = list(map(me.find, models))
    drawing = me.drawing(subjects[0])
    scene["pad"], strokes = pad(me, drawing, f"learn/{name}")
    scene["words"] = words(name)
    views = [drawing_view(view, me, drawing, subject) for subject in subjects]
    return Panel(f"learn/{name}", scene, views, strokes | state)


def numbers(me: Visitor, name: str, count: int | None, default: Any) -> Any:
    """A control that is a list of numbers, of any even length if there is no `count`."""
    value: list[Any] = me.control(f"learn/{name}", [])
    fits = len(value) == count if count else len(value) % 2 == 0
    return value if fits and all(isinstance(v, int | float) for v in value) else default


def the_pass(me: Visitor) -> Panel:
    scene = Scene(map=map_scene(me.find("small-beta-8"), DOTS))
    noise = numbers(me, "pass.noise", 2, [1.2, 0.9])
    return drawn(me, "pass", "one_pass", ["small-beta-8"], scene, noise=noise)


def costs(me: Visitor) -> Panel:
    scene = Scene(map=map_scene(me.find("small-beta-1"), DOTS))
    state = {name: numbers(me, f"costs.{name}", 2, None) for name in ("mean", "std")}
    return drawn(me, "costs", "two_costs", ["small-beta-1"], scene, **state)


@per_subject
def member(subject: Subject) -> Member:
    model = subject.model
    assert model.record["test"]
    test = terms(model.record["test"])
    return Member(
        name=subject.name,
        beta=model.record["recipe"]["beta"],
        map=map_scene(subject, DOTS),
        samples=wire.data_url(sheets.grid(model.sample(16, seed=0, source="prior"))),
        rate=test["kl"],
        distortion=test["reconstruction"],
    )


def beta(me: Visitor) -> Panel:
    family = [member(me.find(f"small-beta-{value}")) for value in BETAS]
    index = int(me.number("learn/beta.index", 1, 0, len(BETAS) - 1))
    name = family[index]["name"]
    panel = drawn(me, "beta", "placed", [name], Scene(family=family), index=index, model=name)
    del panel.views[0]["model"]  # the slider chooses it
    return panel


@per_subject
def exact(subject: Subject, pixels: tuple[float, ...]) -> float:
    x = torch.tensor(pixels).view(1, *subject.model.domain.shape)
    return lesson_frames.exact_log_likelihood(subject, x)


def bound(me: Visitor) -> Panel:
    subject, counts = me.find("small-beta-8"), lesson_frames.DRAW_COUNTS
    x = me.readable_input(subject)
    goal = None if x is None else exact(subject, tuple(x.round().flatten().tolist()))
    step = int(me.number("learn/bound.step", 0, 0, len(counts) - 1))
    return drawn(me, "bound", "bound", [subject.name], Scene(counts=counts, exact=goal), step=step)


def style(me: Visitor) -> Panel:
    scene, text = (
        Scene(longest=lesson_frames.LONGEST_NUMBER),
        me.control("learn/style.text", "31415"),
    )
    return drawn(me, "style", "style", ["mnist-conditional"], scene, text=text)


def repair(me: Visitor) -> Panel:
    state = {"rubbed": numbers(me, "repair.rubbed", None, [])}
    state["noise"] = me.number("learn/repair.noise", 0.25, 0, 1)
    return drawn(me, "repair", "repair", ["mnist-denoising", "dense"], Scene(), **state)


def play(me: Visitor, ticket: str | None) -> Panel:
    """Without a ticket to a playground, a recording of one."""
    frames = 0 if ticket else len(playground.RECORDED)
    view: Json = {"view": "play", "ticket": ticket} if ticket else {"view": "replay"}
    state = {
        "action": "look",
        "beta": me.number("learn/playground.beta", playground.RECIPE.beta, 0, 50),
        "rate": me.number("learn/playground.rate", playground.RECIPE.learning_rate, 1e-5, 0.1),
        "place": numbers(me, "playground.place", 2, [0, 0]),
        "frame": int(me.number("learn/playground.frame", 0, 0, len(playground.RECORDED) - 1)),
    }
    scene = Scene(words=words("playground"), frames=frames)
    if not ticket:
        scene["words"]["attempt"] = (
            "Press Play, or scrub. This is a recording at beta 1, since this server does not let "
            "visitors train. Run VAE Lab yourself to change beta as it learns."
        )
    return Panel("learn/playground", scene, [view | {"model": "small-beta-1"}], state)


LESSONS: dict[str, Callable[[Visitor], Panel]] = {
    "pass": the_pass,
    "costs": costs,
    "beta": beta,
    "bound": bound,
    "style": style,
    "repair": repair,
}
