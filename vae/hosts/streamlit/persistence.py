"""Joins a Streamlit session to the lab's, of which the browser tab keeps a copy.

Every gesture comes in through one unseen component, and the state goes out through it. A new
session, after a reload or a server restart, first asks the tab for that copy.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from vae.hosts.streamlit import access
from vae.lab import dispatch, saving, sources
from vae.lab.session import Session


@cache
def component(styled: bool = False) -> Callable[..., Any]:
    """web/host.js, which does what its data's "role" says."""
    return st.components.v2.component(
        "vae_live" if styled else "vae_unseen",
        js=sources.host_script(Path(__file__).parent / "web" / "host.js"),
        css=sources.style() if styled else None,
    )


def current() -> Session | None:
    """None until the tab has answered. Only a browser sends an Origin, and only it can answer."""
    if "session" not in st.session_state and "origin" not in st.context.headers:
        welcome({})
    return st.session_state.get("session")


def welcome(kept: Any) -> None:
    session = st.session_state.session = Session(access.catalog(access.may_train()))
    session.page = st.session_state.get("page", session.page)
    if isinstance(kept, dict):
        if kept.get("state"):
            saving.restore(session, kept["state"], kept.get("pictures") or {})
        dispatch.receive(session, kept.get("gestures"), stay=True)


def on_kept() -> None:
    if "session" not in st.session_state:
        welcome(st.session_state.kept.get("kept"))


def on_gestures() -> None:
    if session := current():
        dispatch.receive(session, st.session_state.kept.get("gestures"))


def mount(session: Session | None) -> None:
    data = {"state": saving.saved(session), "stamp": session.stamp} if session else {"asking": True}
    component()(
        key="kept",
        data=data | {"role": "state"},
        on_kept_change=on_kept,
        on_gestures_change=on_gestures,
    )
    if session:  # apart, so that they are sent again only when they change
        pictures = [(picture.key, picture.text) for picture in session.pictures()]
        component()(key="pictures", data={"role": "pictures", "pictures": pictures})
