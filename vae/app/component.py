"""Mounts the parts of a page that follow the hand. web/host.js is the other half."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from vae.config import PACKAGE
from vae.live.panels import Panel
from vae.live.visitor import Visitor


@cache
def host(styled: bool = False) -> Callable[..., Any]:
    script = PACKAGE / "app" / "web" / "host.js"
    styles = [PACKAGE / "live" / "web" / name for name in ("style.css", "learn.css")]
    return st.components.v2.component(
        "vae_live" if styled else "vae_keeper",
        js=script.read_text(encoding="utf-8"),
        css="".join(style.read_text(encoding="utf-8") for style in styles) if styled else None,
    )


def live(me: Visitor, panel: Panel) -> None:
    key = f"live-{panel.page}".replace("/", "-")
    host(styled=True)(key=key, data=panel.data(me) | {"role": "live"})
