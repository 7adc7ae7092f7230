"""Mounts the parts of a page that follow the hand. web/host.js is the other half."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import streamlit as st

from vae.app import catalog, visitor
from vae.config import PACKAGE
from vae.live import frames
from vae.live.wire import Json


@cache
def renderer() -> Callable[..., Any]:
    script, style = PACKAGE / "app" / "web" / "host.js", PACKAGE / "live" / "web" / "style.css"
    return st.components.v2.component(
        "vae_live", js=script.read_text(encoding="utf-8"), css=style.read_text(encoding="utf-8")
    )


def live(
    page: str,
    scene: Mapping[str, object],
    views: list[Json],
    state: Json,
    keep: Callable[[Json], None],
) -> list[Json]:
    """Shows live/web/<page>.js, and returns the frames for `state`.

    `scene` is what stays still, `views` says what to compute from the input, and `state` is that
    input now. When a gesture ends, `keep` gets the new input and the page runs again. That run's
    frames are what a browser without the socket paints.
    """
    stamps, key = visitor.current().stamps, f"live-{page}"

    def receive(gesture: Json | None) -> bool:
        if not gesture or gesture["stamp"] == stamps.get(page):
            return False
        stamps[page] = gesture["stamp"]
        keep(gesture["input"])
        return True

    replies = frames.answer([state | view for view in views], catalog.get)
    data = {"page": page, "scene": scene, "views": views, "input": state, "frames": replies}
    result = renderer()(
        key=key,
        data=data | {"stamp": stamps.get(page)},
        on_gesture_change=lambda: receive(st.session_state[key].get("gesture")),
    )
    if receive(result.gesture):  # after a server restart, the browser still has the last gesture
        st.rerun()
    return replies
