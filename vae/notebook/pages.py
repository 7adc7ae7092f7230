"""The pages that a notebook shows: the app's panels, and tools in place of Streamlit's buttons."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vae.config import MAX_SEED
from vae.live.panels import Panel, draw, explore, interpolate
from vae.live.subject import Subject
from vae.live.visitor import Visitor, example
from vae.live.wire import Json

AS_DRAWN = "As drawn"


@dataclass
class Tool:
    """A button or, with `choices`, a menu."""

    name: str
    use: Callable[[Any], object]  # given the choice
    enabled: bool = True
    choices: Sequence[str] = ()
    chosen: str = ""

    def scene(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "use"}


def draw_tools(me: Visitor, subject: Subject) -> list[Tool]:
    return [Tool("Example", lambda _: me.set_drawing(example(subject, any_number())))]


def explore_tools(me: Visitor, subject: Subject) -> list[Tool]:
    readable = me.readable_input(subject) is not None
    return [
        Tool("From the drawing", lambda _: explore.start_from(me, "Drawing"), readable),
        Tool("From an example", lambda _: explore.start_from(me, "Example")),
        Tool("Random draw", lambda _: explore.start_from(me, "Random draw")),
        Tool("Reset", lambda _: explore.reset(me)),
        Tool("Undo", lambda _: me.undo("explore"), me.earlier("explore") is not None),
        Tool("Redo", lambda _: me.redo("explore"), me.later("explore") is not None),
    ]


def interpolate_tools(me: Visitor, subject: Subject) -> list[Tool]:
    def menu(name: str, choices: Sequence[str], chosen: str) -> Tool:
        control = f"interpolate.{name.lower()}"
        return Tool(name, lambda value: me.set_controls({control: value}), True, choices, chosen)

    def others(_: Any) -> None:
        numbers = {f"interpolate.{side}-number": interpolate.number(me, side) + 2 for side in sides}
        me.set_controls(numbers)

    sides, ends, paths = ("from", "to"), interpolate.choices(subject), interpolate.PATHS
    return [
        *(menu(side.capitalize(), ends, interpolate.choice(me, subject, side)) for side in sides),
        menu("Path", paths, interpolate.path(me, subject)),
        Tool("Other examples", others),
    ]


def any_number() -> int:
    return random.SystemRandom().randrange(MAX_SEED)  # leaves the notebook's own seed alone


def class_menu(me: Visitor, subject: Subject) -> list[Tool]:
    if not subject.model.architecture.conditional:
        return []
    choices = [AS_DRAWN, *subject.model.domain.classes]
    chosen = subject.label or AS_DRAWN
    return [
        Tool("Class", lambda name: me.set_controls({"model.class": name}), True, choices, chosen)
    ]


class Page(NamedTuple):
    panel: Callable[[Visitor, Subject], Panel]
    tools: Callable[[Visitor, Subject], list[Tool]]


PAGES = {
    "draw": Page(draw.panel, draw_tools),
    "explore": Page(explore.panel, explore_tools),
    "interpolate": Page(interpolate.panel, interpolate_tools),
}
