"""Pieces that several pages share."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st
from PIL import Image

from vae import sheets
from vae.app import catalog, visitor
from vae.app.visitor import Visitor
from vae.files import csv_text
from vae.live import wire
from vae.live.subject import Subject
from vae.live.wire import Json

LASTING: dict[str, Any] = {"persist_state": "session"}  # a widget keeps its value across pages


def plain(text: str) -> str:
    """Names and messages shown as they are, not read as Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def heading(title: str, sentence: str) -> None:
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.markdown(sentence)


def heading_with_model(title: str, sentence: str) -> tuple[Visitor, Subject]:
    left, right = st.columns([3, 1], vertical_alignment="center")
    with left:
        heading(title, sentence)
    me, names = visitor.current(), catalog.names()
    st.session_state.model = me.model = me.model if me.model in names else catalog.DEFAULT
    right.selectbox(
        "Model", names, key="model", on_change=lambda: setattr(me, "model", st.session_state.model)
    )
    return me, catalog.get(me.model)


def drawing_view(view: str, name: str, me: Visitor) -> Json:
    """Asks for the drawing as the model `name` sees it."""
    subject, request = catalog.get(name), {"view": view, "model": name}
    image = me.given_image(subject)
    return request if image is None else request | {"image": wire.pack(image)[0]}


def download(label: str, file_name: str, content: Callable[[], bytes | str]) -> None:
    """The content is made only when the button is pressed."""
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:")


def download_png(label: str, file_name: str, image: Callable[[], Image.Image]) -> None:
    download(label, file_name, lambda: sheets.png(image()))


def download_code(**columns: list[float]) -> None:
    rows = zip(range(1, 1 + min(map(len, columns.values()))), *columns.values(), strict=True)
    table = [("latent", *columns), *rows]
    download("Code as CSV", "latent-code.csv", lambda: csv_text(table))


def share_link(me: Visitor, subject: Subject) -> None:
    with st.popover("Link", icon=":material/link:"):
        st.caption("Opens this model, latent code and seed.")
        st.code(me.link(subject), language=None, wrap_lines=True)
