"""Explore: sliders and a map that move one latent code."""

import streamlit as st

from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.live.panels import explore


def show(me: Guest) -> None:
    subject = widgets.heading_with_model(
        me,
        "Explore",
        "Every point in latent space is a picture. Drag on the map, or move a slider.",
    )
    model, code, drawing = subject.model, me.code(subject), me.readable_input(subject)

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
            st.button(where, on_click=explore.start_from, args=(me, where), disabled=missing)
        st.button("Reset", icon=":material/replay:", on_click=explore.reset, args=(me,))
        widgets.undo(me, "explore")
        widgets.download_csv("Code as CSV", f"{subject.name} explored code", table)
        widgets.share_link(me, "explore")
