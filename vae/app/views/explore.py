"""Explore: sliders and a map that move one latent code."""

import random

import streamlit as st
import torch

from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.config import MAX_SEED
from vae.live.panels import explore


def show(me: Guest) -> None:
    subject = widgets.heading_with_model(
        me,
        "Explore",
        "Every point in latent space is a picture. Drag on the map, or move a slider.",
    )
    model, code, drawing = subject.model, me.code(subject), me.readable_input(subject)

    def start_from(where: str) -> None:
        number = random.randrange(MAX_SEED)
        if where == "Random draw":
            z = model.sample_codes(1, number, source="prior")
        else:
            x = subject.example(number) if where == "Example" or drawing is None else drawing
            z = model.encode(x).mean
        me.set_code(subject, z[0], restart=True)

    def table() -> list[tuple[object, ...]]:
        nats = model.summary.information.tolist()
        return [
            ("latent", "value", "nats"),
            *zip(range(1, 1 + len(nats)), code.z, nats, strict=True),
        ]

    live(me, explore.panel(me, subject))
    with widgets.toolbar():
        st.markdown("Start from", width="content")
        for where in ("Drawing", "Example", "Random draw"):
            missing = where == "Drawing" and drawing is None
            st.button(where, on_click=start_from, args=(where,), disabled=missing)
        start = (subject, torch.tensor(code.start))
        st.button("Reset", icon=":material/replay:", on_click=me.set_code, args=start)
        widgets.undo(me, "explore")
        widgets.download_csv("Code as CSV", f"{subject.name} explored code", table)
        widgets.share_link(me, "explore")
