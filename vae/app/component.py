"""Mounts the parts of a page that follow the hand. web/main.js is the other half."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from vae.app import frames, visitor
from vae.app.wire import Json

# The page's own address says where the modules are, whatever prefix a proxy adds.
LOADER = """
export default async function (component) {
  const page = new RegExp(`(/${component.data.page})?/*$`);
  const base = location.origin + location.pathname.replace(page, "");
  return (await import(`${base}/vae/web/main.js`)).default(component);
}
"""


@cache
def renderer() -> Callable[..., Any]:
    style = (Path(__file__).parent / "web" / "style.css").read_text(encoding="utf-8")
    return st.components.v2.component("vae_live", js=LOADER, css=style)


def live(
    page: str, scene: Json, views: list[Json], state: Json, keep: Callable[[Json], None]
) -> list[Json]:
    """Shows web/<page>.js, and returns the frames for `state`.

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

    replies = frames.answer([state | view for view in views])
    data = {"page": page, "scene": scene, "views": views, "input": state, "frames": replies}
    result = renderer()(
        key=key,
        data=data | {"stamp": stamps.get(page)},
        on_gesture_change=lambda: receive(st.session_state[key].get("gesture")),
    )
    if receive(result.gesture):  # after a server restart, the browser still has the last gesture
        st.rerun()
    return replies
