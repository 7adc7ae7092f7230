"""Interpolate: from one picture to another through latent space."""

import streamlit as st

from vae import sheets
from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.live.panels import interpolate
from vae.live.subject import Subject
from vae.live.visitor import Visitor

GIF_FRAMES = 30


def show(me: Guest) -> None:
    subject = widgets.heading_with_model(
        me,
        "Interpolate",
        "A path through latent space bends one shape into the other. Pixels only fade.",
    )
    way = interpolate.Journey.of(me, subject)
    left, middle, right = st.columns([2, 1.5, 2], gap="xsmall", vertical_alignment="center")
    with left:
        choose_end(me, subject, "from")
    middle.segmented_control(
        "Path",
        interpolate.PATHS,
        required=True,
        width="stretch",
        label_visibility="collapsed",
        **widgets.control(me, "interpolate.path", way.path),
    )
    with right:
        choose_end(me, subject, "to")
    live(me, interpolate.panel(me, subject))

    def animation() -> bytes:
        frames = [sheets.grid(image[None], scale=8) for image in way.images(GIF_FRAMES)]
        return sheets.gif(frames + frames[::-1], 50)

    name = f"{subject.name} {way.path} interpolation"
    with widgets.toolbar():
        widgets.undo(me, "interpolate")
        widgets.download("Animation as GIF", f"{name}.gif", animation)
        widgets.download_png("Filmstrip as PNG", f"{name} filmstrip", lambda: way.film(scale=4))
        widgets.share_link(me, "interpolate")
    if label := way.subject.label:
        st.caption(widgets.plain(f"Only the style changes: every step is decoded as {label}."))
    st.caption(
        "With many latents, codes lie in a shell. A straight path dips inside it; a spherical one "
        "stays on it."
    )


def choose_end(me: Visitor, subject: Subject, side: str) -> None:
    chosen = interpolate.choice(me, subject, side)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.markdown(side.capitalize(), width=40)
        st.selectbox(
            side.capitalize(),
            interpolate.choices(subject),
            label_visibility="collapsed",
            **widgets.control(me, f"interpolate.{side}", chosen),
        )
        st.button(
            "Another",
            key=f"another-{side}",
            disabled=chosen in (interpolate.DRAWING, interpolate.EXPLORED),
            on_click=me.set_controls,
            args=({f"interpolate.{side}-number": interpolate.number(me, side) + 2},),
        )
