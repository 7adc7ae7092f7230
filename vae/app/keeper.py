"""Joins a session to its visitor's work, of which their browser tab keeps a copy.

Every gesture comes in through one unseen component, and the work goes out through it. A new
session, after a reload or a server restart, first asks the tab for that copy.
"""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from vae.app import access, catalog
from vae.app.component import host
from vae.live import saving
from vae.live.panels import sample
from vae.live.visitor import Visitor
from vae.live.work import MALFORMED


class Guest(Visitor):
    """A visitor to the app, where a click on a sample leads to another page."""

    destination: str | None = None

    def __init__(self, trusted: bool) -> None:
        super().__init__(catalog.DEFAULT, partial(catalog.get, trusted=trusted))
        self.trusted, self.history = trusted, [catalog.opening()]

    def models(self) -> list[str]:
        return catalog.names(self.trusted)

    def apply(self, gesture: dict[str, Any]) -> None:
        if gesture["type"] != "sample":
            return super().apply(gesture)
        sample.Request.of(self, self.find(self.work.model)).open(self, gesture["index"])
        self.destination = "Explore"


def current() -> Guest | None:
    """None until the tab has answered. Only a browser sends an Origin, and only it can answer."""
    if "visitor" not in st.session_state and "origin" not in st.context.headers:
        welcome({})
    return st.session_state.get("visitor")


def welcome(kept: Any) -> None:
    st.session_state.visitor = me = Guest(access.may_train())
    with suppress(*MALFORMED):
        if kept.get("work"):
            saving.restore(me, kept["work"], kept["pictures"] or {})
        me.receive(kept.get("gestures", []))
    me.destination = None


def on_kept() -> None:
    if "visitor" not in st.session_state:
        welcome(st.session_state.keeper.get("kept"))


def on_gestures() -> None:
    if me := current():
        with suppress(*MALFORMED):
            me.receive(st.session_state.keeper.get("gestures") or [])


def mount(me: Visitor | None) -> None:
    data = {"work": saving.saved(me), "stamp": me.stamp} if me else {"asking": True}
    host()(
        key="keeper",
        data=data | {"role": "work"},
        on_kept_change=on_kept,
        on_gestures_change=on_gestures,
    )
    if me:  # apart, so that they are sent again only when they change
        pictures = [(picture.key, picture.text) for picture in me.pictures()]
        host()(key="pictures", data={"role": "pictures", "pictures": pictures})
