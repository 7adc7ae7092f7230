"""How a page declares its controls. web/controls.js is the other half.

Declaring a control returns its value, and that same value is what every host shows. So a control
cannot say one thing while the page uses another. Only a declared control can change the state.
"""

import base64
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from vae.errors import InputError, require_range
from vae.lab import catalog, links, wire
from vae.lab.history import last_edit
from vae.lab.loaded import LoadedModel
from vae.lab.session import Session
from vae.lab.views import View
from vae.lab.wire import Json
from vae.storage.files import csv_text

T = TypeVar("T")
Scene = Callable[[], Json]  # what stays still; worked out only when the page is to be shown


class Panel:
    def __init__(self, session: Session) -> None:
        self.session, self.name, self.folder = session, session.page, f"pages/{session.page}"
        self.heading = ("", "")  # a title and a sentence
        self.controls: dict[str, Json] = {}
        self.handlers: dict[str, Callable[[Any], object]] = {}  # given what a gesture holds
        self.parts: set[str] = set()  # of the state, which this page's Undo reaches
        self.input: Json = {}  # what the hand changes: each control's value, and more
        self.views: list[Json] = []  # what to compute from that

    def view(self, view: View, loaded: LoadedModel, **constants: Any) -> None:
        self.views.append({"view": view.name, "model": loaded.name} | constants)

    def value(
        self,
        name: str,
        default: T,
        read: Callable[[Any], T],
        *,
        part: str | None = None,
        also: Callable[[T], Json] = lambda value: {},
        aside: bool = False,
        **looks: Any,
    ) -> T:
        """A control whose value `read` checks. A change also sets the parts that `also` gives.

        With `aside`, the value that is kept has no effect here, so the default stands in for it.
        """
        part, value = part or f"{self.name}.{name}", default
        if (stored := self.session.get(part)) is not None and not aside:
            with suppress(InputError):  # it may have been meant for another model
                value = read(stored)
        self.parts.add(part)
        self.handlers[name] = lambda new: self.session.set({part: (new := read(new))} | also(new))
        self.input[name], self.controls[name] = value, {"value": value} | looks
        return value

    def choice(
        self,
        name: str,
        label: str,
        options: Mapping[T, str],
        default: T,
        kind: str = "menu",
        **more: Any,
    ) -> T:
        """`kind` is "menu", "buttons" or "steps", which is a slider with a stop for each."""

        def read(value: Any) -> T:
            if value not in (known := list(options)):
                raise InputError(f"{label} has no such choice.")
            return known[known.index(value)]

        return self.value(
            name, default, read, kind=kind, label=label, options=[*options.items()], **more
        )

    def slider(self, name: str, label: str, low: T, high: T, default: T, **more: Any) -> T:
        """Of whole numbers, if `low` is one."""

        def read(value: Any) -> T:
            require_range(label, value, low, high)  # type: ignore[arg-type]
            return value

        looks: Json = {"kind": "slider", "label": label, "range": (low, high)}
        return self.value(name, default, read, **looks | more)

    def switch(self, name: str, label: str, default: bool = False, **more: Any) -> bool:
        return self.value(name, default, bool, kind="switch", label=label, **more)

    def text(
        self, name: str, label: str, default: str = "", longest: int = 1000, **more: Any
    ) -> str:
        looks: Json = {"kind": "text", "label": label, "longest": longest}
        return self.value(name, default, lambda value: str(value)[:longest], **looks | more)

    def place(self, name: str, default: list[float]) -> list[float]:
        """A point on a map."""
        return self.value(name, default, lambda value: wire.encoded(wire.numbers(value, 2)))

    def button(
        self, name: str, label: str, press: Callable[[], object], enabled: bool = True, **looks: Any
    ) -> None:
        self.controls[name] = {"kind": "button", "label": label, "enabled": enabled} | looks
        self.handlers[name] = lambda _: enabled and press()

    def download(
        self, name: str, label: str, file: str, content: Callable[[], bytes], enabled: bool = True
    ) -> None:
        """The content is made only when the button is pressed."""

        def send() -> None:
            self.session.download = {
                "stamp": self.session.stamp,
                "name": re.sub(r"[^\w.]+", "-", file.lower()),
                "content": base64.b64encode(zlib.compress(content(), 1)).decode(),
            }

        self.button(name, f"↓ {label}", send, enabled)

    def table(
        self,
        name: str,
        label: str,
        file: str,
        rows: Callable[[], Iterable[Iterable[object]]],
        enabled: bool = True,
    ) -> None:
        self.download(
            name, label, f"{file}.csv", lambda: csv_text(rows(), digits=12).encode(), enabled
        )

    def model_menu(
        self, name: str, label: str, default: str, everything: bool = False, **more: Any
    ) -> str:
        """The models in their groups. One made for a lesson is listed only while it is chosen."""
        chosen = self.session.get(more.get("part") or f"{self.name}.{name}") or default
        groups = {"": [""]} if "empty" in more else {}
        for group, names in self.session.catalog.groups().items():
            groups[group] = [
                n for n in names if everything or group != catalog.FOR_LESSONS or n == chosen
            ]
        titles = {
            n: f"{catalog.TITLES[n]} ({n})" if n in catalog.TITLES else n or more["empty"]
            for names in groups.values()
            for n in names
        }
        return self.choice(name, label, titles, default, groups=groups, **more)

    def model(self, title: str, sentence: str) -> LoadedModel:
        """Heads the page, and gives it the model picker."""
        self.heading, loaded = (title, sentence), self.session.model()
        self.model_menu("model", "Model", loaded.name, part="model")
        return loaded

    def label(self, classes: Iterable[str], otherwise: str = "As drawn") -> str | None:
        """The class that is chosen for a decoder that takes one of `classes`, if any is."""
        options = {"": otherwise} | {name: f"As {name}" for name in classes}
        return (
            len(options) > 1 and self.choice("class", "Class", options, "", part="model.class")
        ) or None

    def label_of_code(self, loaded: LoadedModel) -> str | None:
        """A bare code has no class of its own, so it takes that of its sample or of the drawing."""
        if not (classes := loaded.model.decoder_classes):
            return None
        own, source = self.session.code(loaded).label, "the sample"
        if own is None:
            x, source = self.session.drawing(loaded).if_readable(loaded.model), "drawn"
            own = classes[0 if x is None else int(loaded.model.classify(x).argmax())]
        return self.label(classes, f"As {source} ({own})") or own

    def link(self, with_drawing: bool = True) -> None:
        """Declared last, since it holds the controls before it."""
        if "link" in self.session.features:
            self.parts.add("link")  # so that Undo here takes back one that was followed
            holds = " It holds the drawing, as the model sees it." * with_drawing
            self.controls["link"] = {
                "kind": "link",
                "label": "Link",
                "note": f"Opens this page with the very same images.{holds}",
                "value": links.link(self.session, self.parts, with_drawing),
            }

    def undo_and_redo(self) -> None:
        history = self.session.history
        for name, stacks, move in (
            ("undo", history.past, history.undo),
            ("redo", history.future, history.redo),
        ):
            self.button(
                name,
                name.capitalize(),
                partial(move, self.parts),
                last_edit(stacks, self.parts) > 0,
            )
