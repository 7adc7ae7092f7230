"""For each live page, what a host hands to its web module."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from vae.errors import InputError
from vae.live import frames, wire
from vae.live.subject import Subject
from vae.live.visitor import YOURS, Visitor
from vae.live.wire import Json
from vae.live.work import Drawing
from vae.pictures.reading import displayable


@dataclass
class Panel:
    page: str  # shown by web/<page>.js
    scene: Mapping[str, object]  # what stays still
    views: list[Json] = field(default_factory=list)  # what to compute from the input
    input: Json = field(default_factory=dict)  # what the hand changes

    def data(self, me: Visitor) -> Json:
        """With the frames for the input as it is, which need no socket."""
        replies = frames.answer([self.input | view for view in self.views], me.find)
        about = {"frames": replies, "stamp": me.stamp, "model": me.work.model}
        return vars(self) | about


class Pad(TypedDict):
    title: str
    picture: str | None  # a data URL
    undoable: bool
    redoable: bool


def pad(me: Visitor, drawing: Drawing, page: str) -> tuple[Pad, Json]:
    """The canvas's scene and its input. What is `given` makes way for the first stroke."""
    picture = wire.data_url(displayable(drawing.picture.image)) if drawing.picture else None
    scene = Pad(
        title=drawing.title,
        picture=picture,
        undoable=me.earlier(page) is not None,
        redoable=me.later(page) is not None,
    )
    given = drawing.title != YOURS and drawing.strokes != ()
    return scene, {"strokes": drawing.strokes or (), "given": given}


def drawing_view(view: str, me: Visitor, drawing: Drawing, subject: Subject) -> Json:
    """Asks for the drawing as that model sees it."""
    request = subject.view(view)
    if drawing.picture:
        try:
            request["image"] = wire.pack(me.model_input(subject, drawing))[0]
        except InputError as error:
            request["problem"] = str(error)
    return request
