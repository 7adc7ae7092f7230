"""Pieces that several pages share."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st
from PIL import Image

from vae import sheets
from vae.app import catalog
from vae.app.keeper import Guest
from vae.files import csv_text, printable
from vae.live import saving
from vae.live.subject import Subject
from vae.live.visitor import Visitor


def plain(text: str) -> str:
    """Names and messages shown as they are, not read as Markdown."""
    text = " ".join(printable(text).splitlines())
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def bound(key: str, value: Any, change: Callable[[Any], object]) -> dict[str, Any]:
    """Keywords for a widget that shows `value` and reports changes, but keeps nothing itself."""
    st.session_state[key] = value  # on every run: a widget on a new page would show its default
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def control(me: Visitor, name: str, value: Any, **also: Any) -> dict[str, Any]:
    """The same for one of the visitor's controls. A change sets the controls in `also` too."""
    page = name.partition(".")[0]
    others = {f"{page}.{other}": setting for other, setting in also.items()}
    return bound(name, value, lambda new: me.set_controls({name: new} | others))


def heading(title: str, sentence: str) -> None:
    with st.container(gap=None, key="heading"):
        st.title(title, anchor=False)
        st.markdown(sentence)


def heading_with_model(me: Guest, title: str, sentence: str, classes: bool = True) -> Subject:
    left, right = st.columns([3, 2], vertical_alignment="center", gap="xsmall")
    with left:
        heading(title, sentence)
    with right, st.container(horizontal=True, gap="xsmall"):
        st.selectbox(
            "Model",
            me.models(),
            format_func=catalog.line,
            label_visibility="collapsed",
            **bound("model", me.work.model, lambda name: me.change(model=name)),
        )
        subject = me.subject() if classes else me.find(me.work.model)
        if classes and subject.model.architecture.conditional:
            class_picker(me, subject)
    return subject


def class_picker(me: Visitor, subject: Subject) -> None:
    st.selectbox(
        "Class",
        subject.model.domain.classes,
        index=None,
        format_func=lambda name: f"As {name}",
        placeholder="Class as drawn",
        label_visibility="collapsed",
        width=150,
        **control(me, "model.class", subject.label),
    )


def table(rows: list[dict[str, str]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns, *([row.get(name, "none") for name in columns] for row in rows)]
    lines = [" | ".join(map(plain, line)) for line in cells]
    lines.insert(1, " | ".join(["---"] * len(columns)))
    st.markdown("\n".join(f"| {line} |" for line in lines))


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def undo(me: Visitor, page: str) -> None:
    nothing = me.earlier(page) is None
    st.button("Undo", icon=":material/undo:", on_click=me.undo, args=(page,), disabled=nothing)
    nothing = me.later(page) is None
    st.button("Redo", icon=":material/redo:", on_click=me.redo, args=(page,), disabled=nothing)


def download(label: str, name: str, content: Callable[[], bytes | str]) -> None:
    """The content is made only when the button is pressed."""
    name = re.sub(r"[^\w.]+", "-", printable(name).lower())
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:")


def download_png(label: str, name: str, image: Callable[[], Image.Image]) -> None:
    download(label, f"{name}.png", lambda: sheets.png(image()))


def download_csv(label: str, name: str, rows: Callable[[], Iterable[Iterable[object]]]) -> None:
    download(label, f"{name}.csv", lambda: csv_text(rows(), digits=12))


def share_link(me: Visitor, page: str, with_drawing: bool = True) -> None:
    with st.popover("Link", icon=":material/link:"):
        holds = " It holds the drawing, as the model sees it." * with_drawing
        st.caption(f"Opens this page with the very same images.{holds}")
        st.code(f"{st.context.url}?{saving.link(me, page, with_drawing)}", language=None)
