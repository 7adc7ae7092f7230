"""The one owner of a visitor's work. Every change passes through it, and so can be undone."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from vae import sheets
from vae.errors import InputError
from vae.live import frames, wire
from vae.live.subject import Subject
from vae.live.wire import Json
from vae.live.work import (
    MALFORMED,
    MAX_CONTROLS,
    MAX_POINTS,
    MAX_UNDO,
    Code,
    Drawing,
    Picture,
    Stroke,
    Work,
    as_stroke,
)
from vae.pictures.pixels import to_bytes, to_pixels

T = TypeVar("T")

PICTURE_ROOM = 3_000_000  # characters, for all of the history; a browser keeps about 5 million
YOURS = "Your drawing"
# The pages whose Undo reaches the drawing, and the latent code.
WITH_CANVAS, WITH_CODE = ("draw", "compare", "learn"), ("explore",)


def opening_strokes() -> tuple[Stroke, ...]:
    """A 3 in two arcs."""
    upper, lower = np.radians(np.linspace(-150, 100, 30)), np.radians(np.linspace(-100, 150, 30))
    x = np.r_[490 + 160 * np.cos(upper), 490 + 190 * np.cos(lower)]
    y = np.r_[335 + 140 * np.sin(upper), 640 + 168 * np.sin(lower)]
    return (tuple(np.c_[x + 0.12 * (500 - y), y].round().astype(int).ravel().tolist()),)


def example(subject: Subject, number: int) -> Drawing:
    picture = Picture.of(sheets.grid(subject.example(number)))
    return Drawing(None, picture, False, subject.examples.title)


def put_back(work: Work, other: Work, page: str) -> Work:
    """`work`, but as `other` in all that `page` shows."""
    section = page.partition("/")[0]
    work = replace(work, controls=work.controls_with(other, page))
    if section not in ("compare", "learn"):
        work = replace(work, model=other.model)
    if section in WITH_CODE or (section in WITH_CANVAS and other.drawing != work.drawing):
        work = replace(work, drawing=other.drawing, codes=other.codes)
    return work


def differ(work: Work, other: Work, page: str) -> bool:
    return put_back(work, other, page) != work


class Visitor:
    def __init__(self, model: str, find: Callable[[str], Subject]) -> None:
        self.history, self.find = [Work(model)], find
        self.undone: list[tuple[Work, Work]] = []  # the work after each Undo, and before it
        self.stamp = 0  # of the last gesture that was applied
        self.notices: list[str] = []  # for the host to show once

    @property
    def work(self) -> Work:
        return self.history[-1]

    def change(self, **parts: Any) -> None:
        if (work := replace(self.work, **parts)) != self.work:
            self.history = [*self.history[-MAX_UNDO:], work]

    def earlier(self, page: str) -> int | None:
        """The last step at which `page` looked otherwise."""
        steps = reversed(range(len(self.history) - 1))
        return next((i for i in steps if differ(self.work, self.history[i], page)), None)

    def undo(self, page: str) -> None:
        """Takes the page's last change out of the history. What other pages did since stays."""
        if (step := self.earlier(page)) is not None:
            now, then = self.work, self.history[step]
            later = (put_back(work, then, page) for work in self.history[step:])
            self.history[step:] = [work for work, _ in groupby(later)]
            self.undone = [*self.undone[-MAX_UNDO:], (self.work, now)]

    def later(self, page: str) -> int | None:
        """The last Undo that changed what `page` shows."""
        steps = reversed(range(len(self.undone)))
        return next((i for i in steps if differ(*self.undone[i], page)), None)

    def redo(self, page: str) -> None:
        if (step := self.later(page)) is not None:
            self.change(**vars(put_back(self.work, self.undone.pop(step)[1], page)))

    def control(self, name: str, default: T, allowed: Container[Any] | None = None) -> T:
        """A control's value, unless it has none that suits this model."""
        value = self.work.controls.get(name, default)
        fits = isinstance(value, type(default)) if allowed is None else value in allowed
        return value if fits else default

    def number(self, name: str, default: float, low: float, high: float) -> float:
        value = self.work.controls.get(name)
        return float(value) if isinstance(value, int | float) and low <= value <= high else default

    def set_controls(self, values: dict[str, Any]) -> None:
        self.change(controls=self.work.controls | values)

    def set_drawing(self, drawing: Drawing) -> None:
        self.change(drawing=drawing, codes={})  # Explore starts from the new drawing
        while sum(len(picture.text) for picture in self.pictures()) > PICTURE_ROOM:
            if len(self.pictures()) <= 2:
                break
            del (self.undone or self.history)[0]

    def set_aside(self) -> list[Work]:
        return [work for pair in self.undone for work in pair]

    def pictures(self) -> list[Picture]:
        """Those in the history, the newest first."""
        pictures = (work.drawing.picture for work in [*reversed(self.history), *self.set_aside()])
        return list(dict.fromkeys(picture for picture in pictures if picture))

    def drawing(self, subject: Subject) -> Drawing:
        """What the canvas shows. Until they draw, that is an example which suits the model."""
        if self.work.drawing.picture or self.work.drawing.strokes is not None:
            return self.work.drawing
        if subject.model.domain.kind == "digits":
            return Drawing(opening_strokes())
        return example(subject, 0)

    def model_input(self, subject: Subject, drawing: Drawing | None = None) -> Tensor:
        """(1, C, H, W), in whole grey levels. InputError if the model cannot read the canvas."""
        drawing, model = drawing or self.drawing(subject), subject.model
        if drawing.picture:
            return to_pixels(to_bytes(model.prepare(drawing.picture.image, drawing.clean)))
        return to_pixels(to_bytes(model.prepare_strokes(wire.strokes(drawing.strokes or ()))))

    def readable_input(self, subject: Subject) -> Tensor | None:
        try:
            return self.model_input(subject)
        except InputError:
            return None

    def subject(self, name: str | None = None, bare_codes: bool = False) -> Subject:
        """The chosen model. A conditional one is given the chosen class, or else reads it.

        With `bare_codes` there is no picture to read, so it is given the drawing's class.
        """
        subject = self.find(name or self.work.model)
        classes = subject.model.domain.classes
        label = self.control("model.class", None, classes)
        if label is None and bare_codes and subject.model.architecture.conditional:
            x = self.readable_input(subject)
            label = classes[0 if x is None else int(subject.model.classify(x).argmax())]
        return subject.given(label)

    def code(self, subject: Subject) -> Code:
        if code := self.work.codes.get(subject.name):
            if (
                code.weights == subject.weights
                and len(code.start) == len(code.z) == subject.model.latents
            ):
                return code
            self.notices.append(f"{subject.name} has new weights, so its code starts afresh.")
            self.history[-1] = replace(self.work, codes=self.work.codes.copy())
            del self.work.codes[subject.name]
        x = self.readable_input(subject)
        z = tuple(
            wire.rounded(subject.model.encode(subject.example(0) if x is None else x).mean[0])
        )
        return Code(subject.weights, z, z)

    def set_code(self, subject: Subject, z: Tensor, restart: bool = False) -> None:
        now = tuple(wire.rounded(z))
        code = Code(subject.weights, now if restart else self.code(subject).start, now)
        self.change(codes=self.work.codes | {subject.name: code})

    def receive(self, gestures: list[Json]) -> None:
        """Applies each gesture once, however often it is sent. One that is nonsense is dropped."""
        for gesture in gestures:
            with suppress(*MALFORMED), torch.inference_mode():
                if gesture["stamp"] > self.stamp:
                    self.stamp = gesture["stamp"]
                    self.apply(gesture)

    def apply(self, gesture: Json) -> None:
        match gesture["type"]:
            case "stroke":
                strokes = (*(self.work.drawing.strokes or ()), as_stroke(gesture["points"]))
                if sum(map(len, strokes)) <= 2 * MAX_POINTS:
                    self.set_drawing(Drawing(strokes, title=YOURS))
            case "clear":
                self.set_drawing(Drawing((), title=YOURS))
            case "undo":
                self.undo(gesture["page"])
            case "redo":
                self.redo(gesture["page"])
            case "controls":
                if len(str(self.work.controls | gesture["values"])) < MAX_CONTROLS:
                    self.set_controls(gesture["values"])
            case "code":
                subject = self.find(gesture["model"])
                self.set_code(subject, frames.read_code(subject, gesture))
