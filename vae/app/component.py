"""Mounts the parts of a page that follow the hand. web/host.js is the other half."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from vae.config import PACKAGE
from vae.live.panels import Panel
from vae.live.sources import WEB, host_script, modules, read
from vae.live.visitor import Visitor


@cache
def host(styled: bool = False) -> Callable[..., Any]:
    return st.components.v2.component(
        "vae_live" if styled else "vae_keeper",
        js=host_script(PACKAGE / "app" / "web" / "host.js"),
        css=read(WEB / "style.css") + read(WEB / "learn.css") if styled else None,
    )


def send_modules() -> None:
    """They never change, so Streamlit sends them to a browser once."""
    host()(key="modules", data={"role": "modules", "sources": modules()})


def live(me: Visitor, panel: Panel) -> None:
    key = f"live-{panel.page}".replace("/", "-")
    host(styled=True)(key=key, data=panel.data(me) | {"role": "live"})
