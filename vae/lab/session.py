"""One visitor's lab: the one state behind every page, whichever host shows it."""

from collections.abc import Collection
from typing import Any, NamedTuple

import torch
from torch import Tensor

from vae.errors import InputError
from vae.lab import wire
from vae.lab.catalog import DEFAULT, Catalog
from vae.lab.drawing import Drawing, Picture, opening
from vae.lab.history import History
from vae.lab.loaded import LoadedModel
from vae.lab.wire import Json

PICTURE_ROOM = 3_000_000  # characters, for all of the history; a browser keeps about 5 million
CODE = "code/"  # and a model's name: the part that holds its Code


class Code(NamedTuple):
    """A place in one model's latent space, and where exploring it began."""

    start: Tensor
    z: Tensor
    label: str | None = None  # the class of the sample that it came from


class Session:
    def __init__(self, catalog: Catalog, features: Collection[str] = ("link", "upload")) -> None:
        """`features` are what the host can do beyond showing a page."""
        self.catalog, self.features, self.history = catalog, features, History()
        self.page = "draw"
        self.stamp = 0  # of the last gesture that was applied
        # These last until the next gesture, or the next page.
        self.notices: list[str] = []
        self.download: Json | None = None

    def get(self, part: str) -> Any:
        return self.history.now.get(part)

    def set(self, values: dict[str, Any]) -> None:
        """A new drawing also takes Explore's codes back to their start: that drawing."""
        if values.get("drawing", self.get("drawing")) != self.get("drawing"):
            values = {part: None for part in self.history.now if part.startswith(CODE)} | values
        self.history.edit(values)
        while len(kept := self.pictures()) > 2 and sum(len(p.text) for p in kept) > PICTURE_ROOM:
            for stack in (self.history.past["drawing"], self.history.future["drawing"]):
                stack[:] = [
                    entry for entry in stack if not entry[1] or entry[1].picture != kept[-1]
                ]

    def pictures(self) -> list[Picture]:
        """Those in the history, the newest first."""
        drawings = filter(None, self.history.values("drawing"))
        return list(dict.fromkeys(drawing.picture for drawing in drawings if drawing.picture))

    def notify(self, notice: str) -> None:
        self.notices = [*(other for other in self.notices if other != notice), notice][-3:]

    def go_to(self, page: str) -> None:
        if page != self.page:
            self.page, self.notices, self.download = page, [], None

    def model(self) -> LoadedModel:
        """The chosen one. If that no longer opens, it says so and takes the first."""
        first = self.catalog.in_memory[0].name if self.catalog.in_memory else DEFAULT
        try:
            return self.catalog.get(str(self.get("model") or first))
        except InputError as error:
            self.notify(f"{error} This is {first} instead.")
            self.history.now["model"] = None
            return self.catalog.get(first)

    def drawing(self, loaded: LoadedModel) -> Drawing:
        return self.get("drawing") or opening(loaded)

    def code(self, loaded: LoadedModel) -> Code:
        """Until it is moved, that of the drawing."""
        if kept := self.get(CODE + loaded.name):
            try:
                return read_code(kept, loaded)
            except InputError:
                self.notify(f"{loaded.name} has new weights, so its code starts afresh.")
                self.history.now[CODE + loaded.name] = None
        x = self.drawing(loaded).if_readable(loaded.model)
        z = loaded.model.encode(loaded.example(0) if x is None else x).mean[0]
        return read_code(as_part(loaded, Code(z, z))[CODE + loaded.name], loaded)


def as_part(loaded: LoadedModel, code: Code) -> dict[str, Any]:
    vectors = wire.encoded(torch.stack([code.start, code.z]))
    return {CODE + loaded.name: [loaded.weights, vectors, code.label]}


def read_code(kept: Any, loaded: LoadedModel) -> Code:
    weights, vectors, label = wire.parsed(lambda: (kept[0], kept[1], kept[2]), "a code")
    if weights != loaded.weights or label not in (None, *loaded.model.domain.classes):
        raise InputError(f"The code is for other weights than {loaded.name} has here.")
    start, z = wire.numbers(vectors, 2, loaded.model.latents)
    return Code(start, z, label)
