"""The drawing canvas, for any page that has one. pad.js is the other half."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import IO, Any

from torch import Tensor

from vae.errors import InputError
from vae.lab import wire
from vae.lab.drawing import MAX_POINTS, ORIGINS, Drawing, Picture, example
from vae.lab.loaded import LoadedModel
from vae.lab.panel import Panel
from vae.lab.saving import read_stroke
from vae.lab.session import Session
from vae.lab.views import View
from vae.lab.wire import Json
from vae.pictures.prepare import from_strokes
from vae.pictures.reading import displayable, open_picture

OPENER = ThreadPoolExecutor(1)  # each thread that decodes a huge picture keeps the memory for it


class Pad:
    def __init__(self, panel: Panel, loaded: LoadedModel) -> None:
        """Until someone draws, it shows an example that suits that model."""
        self.panel, self.loaded, session = panel, loaded, panel.session
        self.drawing = drawing = session.drawing(loaded)
        given = drawing.origin != "pen"  # and so makes way for the first stroke

        def become(new: Drawing) -> None:
            session.set({"drawing": new})

        def add(points: Any) -> None:
            strokes = (*(() if given else drawing.strokes), read_stroke(points))
            if sum(map(len, strokes)) <= 2 * MAX_POINTS:
                become(Drawing("pen", strokes))

        panel.parts.add("drawing")
        panel.input |= {"strokes": drawing.strokes, "given": given}
        panel.handlers["stroke"] = add
        panel.button("clear", "Clear", lambda: become(Drawing()))
        number = random.SystemRandom().randrange(2**30)  # leaves a notebook's own seed alone
        panel.button("example", "Example", lambda: become(example(loaded, number)))
        if "upload" in session.features:
            panel.controls["upload"] = {"kind": "upload", "label": "Use a picture"}
        if drawing.origin == "photo":
            panel.button(
                "turn", "Turn", lambda: become(replace(drawing, turns=(drawing.turns + 1) % 4))
            )
            panel.controls["clean"] = {
                "kind": "switch",
                "label": "Clean up the picture",
                "value": drawing.clean,
            }
            panel.handlers["clean"] = lambda on: become(replace(drawing, clean=bool(on)))

    def feeds(self, view: View, loaded: LoadedModel, **constants: Any) -> None:
        """Asks for a view of the drawing as that model sees it."""
        if self.drawing.picture:
            try:
                constants["image"] = wire.packed(self.drawing.seen_by(loaded.model)[0])
            except InputError as error:
                constants["problem"] = str(error)
        self.panel.view(view, loaded, **constants)

    def x(self) -> Tensor | None:
        return self.drawing.if_readable(self.loaded.model)

    def scene(self) -> Json:
        image = self.drawing.upright()
        picture = image and wire.data_url(displayable(image))
        return {
            "pad": {"title": ORIGINS[self.drawing.origin], "picture": picture, "room": MAX_POINTS}
        }


def read_drawing(loaded: LoadedModel, request: Json) -> Tensor:
    """The model's input, (C, H, W)."""
    if request.get("given") and "problem" in request:
        raise InputError(f"{request['problem']!s:.300}")
    if request.get("given") and "image" in request:
        return wire.image(request["image"], loaded.model.domain.shape)
    return from_strokes(wire.strokes(request.get("strokes")), loaded.model.domain)[0]


def take_photo(session: Session, name: str, file: IO[bytes]) -> None:
    """Puts an uploaded picture on the canvas. A bad one must not cost the drawing."""
    session.notices = []
    try:
        drawing = Drawing(
            "photo", picture=Picture.of(OPENER.submit(open_picture, file).result()), clean=True
        )
        drawing.seen_by(session.model().model)
        session.set({"drawing": drawing})
    except InputError as error:
        session.notify(f"{name}: {error}")
