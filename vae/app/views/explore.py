"""Explore: sliders and a map that move one latent code."""

import random

import streamlit as st

from vae.app import catalog
from vae.app.component import live
from vae.app.views import widgets
from vae.config import MAX_SEED
from vae.live import frames, scenes
from vae.live.wire import Json


def show() -> None:
    me, subject = widgets.heading_with_model(
        "Explore", "Every point in latent space is a picture. Drag on the map, or move a slider."
    )
    model, code, drawing = subject.model, me.code(subject), me.drawing(subject)
    posterior = None if drawing is None else model.encode(drawing)
    view = {"view": "decode", "model": me.model}

    def keep(state: Json) -> None:
        me.controls["grid"] = bool(state.get("grid"))
        code.z = frames.answer([state | view], catalog.get)[0].get("z", code.z)

    def start_from(where: str) -> None:
        number = random.randrange(MAX_SEED)
        if where == "Random draw":
            me.explore(subject, model.sample_codes(1, number)[0])
        elif where == "Example":
            me.explore(subject, model.encode(subject.example(number))[0][0])
        elif posterior:
            me.explore(subject, posterior[0][0])

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Start from")
        for where in ("Drawing", "Example", "Random draw"):
            missing = where == "Drawing" and not posterior
            st.button(where, on_click=start_from, args=(where,), disabled=missing)
        st.button("Reset", icon=":material/undo:", on_click=setattr, args=(code, "z", code.start))

    show_grid = me.controls.get("grid", False)
    scene = scenes.explore(subject, code.start, drawing, show_grid)
    live("explore", scene, [view], {"z": code.z, "moves": [], "grid": show_grid}, keep)
    with st.container(horizontal=True):
        widgets.download_code(value=code.z)
        widgets.share_link(me, subject)
