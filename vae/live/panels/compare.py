"""Compare: one drawing through several models."""

from typing import TypedDict

from vae import sheets
from vae.live import wire
from vae.live.panels import Pad, Panel, drawing_view, pad
from vae.live.subject import Subject, per_subject
from vae.live.visitor import Visitor


class Card(TypedDict):
    name: str
    about: str
    samples: str
    source: str


class Scene(TypedDict):
    pad: Pad
    models: list[Card]


def panel(me: Visitor, subjects: list[Subject]) -> Panel:
    drawing = me.drawing(subjects[0])
    canvas, state = pad(me, drawing, "compare")
    views = [drawing_view("copy", me, drawing, subject) for subject in subjects]
    return Panel("compare", Scene(pad=canvas, models=list(map(card, subjects))), views, state)


@per_subject
def card(subject: Subject) -> Card:
    model = subject.model
    return Card(
        name=subject.name,
        about=subject.about,
        samples=wire.data_url(sheets.grid(model.sample(8, seed=0, source="prior"), 4)),
        source=f"Samples of {model.prior.title}" + ", not its prior" * (not model.variational),
    )
