"""Interpolate: from one picture to another through latent space."""

import streamlit as st
import torch
from torch import Tensor

from vae import sheets
from vae.app.component import live
from vae.app.views import widgets
from vae.app.visitor import Visitor
from vae.live import wire
from vae.live.subject import Subject
from vae.live.wire import Json
from vae.models.geometry import path_between

FILM, GIF_FRAMES = 11, 30


def show() -> None:
    me, subject = widgets.heading_with_model(
        "Interpolate",
        "A path through latent space bends one shape into the other. "
        "Mixing the pixels only lays one over the other.",
    )
    left, middle, right = st.columns([2, 1.3, 2], vertical_alignment="bottom")
    with left:
        first, start = choose_end("From", me, subject, default=0)
    with right:
        last, end = choose_end("To", me, subject, default=-2)
    path = middle.segmented_control(
        "Path",
        ["Linear", "Spherical"],
        default="Linear",
        required=True,
        key="path",
        width="stretch",
        help="A straight line passes near the origin, where few codes lie. An arc keeps away.",
        **widgets.LASTING,
    )
    spherical, ends = path == "Spherical", torch.cat([first, last])

    def film(steps: int) -> Tensor:
        return subject.model.decode(
            path_between(start, end, torch.linspace(0, 1, steps), spherical)
        )

    def animation() -> bytes:
        frames = [sheets.grid(image[None], scale=8) for image in film(GIF_FRAMES)]
        return sheets.gif(frames + frames[::-1], 50)

    fades = torch.lerp(first, last, torch.linspace(0, 1, FILM)[:, None, None, None])
    strips = torch.cat([film(FILM), fades])
    view = {"view": "blend", "model": me.model, "spherical": spherical, "images": wire.pack(ends)}
    view["codes"] = wire.rounded(torch.stack([start, end]))
    scene = {"film": wire.data_url(sheets.grid(strips, FILM))}

    def keep(state: Json) -> None:
        me.controls["t"] = state["t"]

    live("interpolate", scene, [view], {"t": me.controls.get("t", 0.5)}, keep)
    with st.container(horizontal=True):
        widgets.download("Animation as GIF", "interpolation.gif", animation)
        widgets.download_png(
            "Filmstrip as PNG", "filmstrip.png", lambda: sheets.grid(strips, FILM, 4)
        )


def choose_end(side: str, me: Visitor, subject: Subject, default: int) -> tuple[Tensor, Tensor]:
    """The chosen picture, (1, C, H, W), and its code."""
    model = subject.model
    examples = {f"Example: {name}": i for name, i in subject.classes.items()}
    options = ["Your drawing", "Your Explore code", "A sample", *(examples or ["An example"])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"{side}-{model.domain.classes}"
        choice = st.selectbox(side, options, default % len(options), key=key, **widgets.LASTING)
        number = me.controls.setdefault(side, int(side == "To"))
        st.button(
            "Another",
            key=f"another-{side}",
            disabled=choice.startswith("Your"),
            on_click=me.controls.update,
            args=({side: number + 2},),
        )
    if choice in ("Your Explore code", "A sample"):
        z = (
            model.sample_codes(1, number)
            if choice == "A sample"
            else torch.tensor([me.code(subject).z])
        )
        return model.decode(z), z[0]
    x = (
        me.drawing(subject)
        if choice == "Your drawing"
        else subject.example(number, examples.get(choice))
    )
    if x is None:
        st.caption("The canvas is empty, so this is an example.")
        x = subject.example(number)
    return x, model.encode(x)[0][0]
