"""What one visitor carries from page to page. It lives in their session, and in no one else's."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

import numpy as np
import streamlit as st
from PIL import Image
from torch import Tensor

from vae import sheets
from vae.app import catalog
from vae.config import MAX_SEED
from vae.errors import InputError, require_range
from vae.live import wire
from vae.live.subject import Subject
from vae.live.wire import Json


def opening_drawing() -> list[list[int]]:
    """A 3 in two arcs, in the canvas's units of 0 to 1000."""
    upper, lower = np.radians(np.linspace(-150, 100, 30)), np.radians(np.linspace(-100, 150, 30))
    x = np.r_[490 + 160 * np.cos(upper), 490 + 190 * np.cos(lower)]
    y = np.r_[335 + 140 * np.sin(upper), 640 + 168 * np.sin(lower)]
    return [np.c_[x + 0.12 * (500 - y), y].round().astype(int).ravel().tolist()]


@dataclass
class Code:
    """A place in one model's latent space, and where exploring it began."""

    start: list[float]
    z: list[float]


@dataclass
class Visitor:
    model: str = catalog.DEFAULT
    # The drawing: their strokes, else their picture, else a numbered example, else the opening one.
    strokes: list[list[int]] | None = None
    picture: Image.Image | None = None
    example: int | None = None
    clean: bool = True
    codes: dict[Subject, Code] = field(default_factory=dict)
    seed: int = 0
    controls: Json = field(default_factory=dict)  # switches inside the live components
    stamps: dict[str, float] = field(default_factory=dict)  # of each component's last gesture

    def replace_drawing(
        self,
        strokes: list[list[int]] | None = None,
        picture: Image.Image | None = None,
        example: int | None = None,
    ) -> None:
        self.strokes, self.picture, self.example = strokes, picture, example
        self.codes.clear()  # Explore starts from the new drawing

    def keep_canvas(self, state: Json) -> None:
        self.controls["random"] = bool(state.get("random"))
        if not state["given"] and state["strokes"] != self.strokes:
            self.replace_drawing(state["strokes"])

    def given_image(self, subject: Subject) -> Tensor | None:
        """The model's input, unless the drawing is made of strokes."""
        if self.picture is not None:
            return subject.model.prepare(self.picture, self.clean)
        wants_example = self.example is not None or subject.model.domain.kind != "digits"
        if self.strokes is None and wants_example:
            return subject.example(self.example or 0)
        return None

    def drawing(self, subject: Subject) -> Tensor | None:
        """The model's input, or None if there is nothing on the canvas that it can read."""
        try:
            image = self.given_image(subject)
            strokes = opening_drawing() if self.strokes is None else self.strokes
            return subject.model.prepare_strokes(wire.strokes(strokes)) if image is None else image
        except InputError:
            return None

    def canvas(self, subject: Subject) -> tuple[str | None, Json]:
        """The picture that the canvas shows, if any, and the canvas's state."""
        if self.picture is not None:
            return wire.data_url(self.picture), {"strokes": [], "given": True}
        if (image := self.given_image(subject)) is not None:
            return wire.data_url(sheets.grid(image)), {"strokes": [], "given": True}
        given = self.strokes is None
        return None, {"strokes": opening_drawing() if given else self.strokes, "given": given}

    def code(self, subject: Subject) -> Code:
        if subject not in self.codes:
            x = self.drawing(subject)
            self.explore(
                subject, subject.model.encode(subject.example(0) if x is None else x)[0][0]
            )
        return self.codes[subject]

    def explore(self, subject: Subject, z: Tensor) -> None:
        self.codes[subject] = Code(wire.rounded(z), wire.rounded(z))

    def link(self, subject: Subject) -> str:
        z = "_".join(f"{value:g}" for value in self.code(subject).z)
        query = urlencode({"model": self.model, "seed": self.seed, "z": z})
        return f"{st.context.url}?{query}"

    def follow_link(self, query: dict[str, str]) -> None:
        """Takes all of it or, with a ValueError, none."""
        if not query:
            return
        name, seed = query.get("model", self.model), int(query.get("seed", 0))
        require_range("The seed", seed, 0, MAX_SEED)
        subject = catalog.get(name)
        if "z" in query:
            self.explore(subject, wire.numbers(query["z"].split("_"), subject.model.latents))
        self.model, self.seed = name, seed


def current() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state.visitor = Visitor()
        try:
            st.session_state.visitor.follow_link(st.query_params.to_dict())
        except ValueError:
            st.warning("That link is damaged or names a missing model, so it was not followed.")
    return st.session_state.visitor
