"""Draw: one pass through the model, while the pen moves."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import streamlit as st

from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.errors import InputError
from vae.interface import Model
from vae.live.inputs import DRAWS
from vae.live.panels import draw
from vae.live.subject import Subject
from vae.live.visitor import Visitor, example
from vae.live.work import Drawing, Picture
from vae.pictures.reading import open_picture

OPENER = ThreadPoolExecutor(1)  # each thread that decodes a huge picture keeps the memory for it
PHOTO = "Your picture"
ELBO = rf"""
-\text{{ELBO}} = \underbrace{{\tfrac{{1}}{{{DRAWS}}} \textstyle\sum_k -\log p(x \mid z_k)}}
_{{\text{{reconstruction, over {DRAWS} draws}}}} + \mathrm{{KL}}\big(q(z \mid x) \,\|\, p(z)\big)
"""
NORMAL_KL = r"\tfrac12 \sum_i (\mu_i^2 + \sigma_i^2 - 1 - \log \sigma_i^2)"


def show(me: Guest) -> None:
    subject = widgets.heading_with_model(
        me,
        "Draw",
        "The encoder squeezes a drawing into a few numbers. The decoder paints it from those.",
    )
    live(me, draw.panel(me, subject))
    model, x = subject.model, me.readable_input(subject)
    with widgets.toolbar():
        picture_tools(me, subject)
        if x is not None:
            for what, table in (("Code", draw.code_table), ("Pixels", draw.pixel_table)):
                name = f"{subject.name} {what} of the drawing"
                widgets.download_csv(f"{what} as CSV", name, partial(table, model, x))
        clean_up_switch(me)
    with st.expander("What the numbers mean"):
        explain_costs(model)
        explain_likeness(model)


def picture_tools(me: Visitor, subject: Subject) -> None:
    def take(key: str) -> None:
        if file := st.session_state[key]:
            try:
                drawing = Drawing(
                    picture=Picture.of(OPENER.submit(open_picture, file).result()), title=PHOTO
                )
                me.model_input(subject, drawing)  # a bad picture must not cost the drawing
                me.set_drawing(drawing)
            except InputError as error:
                me.notices.append(f"{file.name}: {error}")
            file.truncate(0)  # Streamlit would copy all its bytes when it shows the widget

    def another() -> None:
        me.set_drawing(example(subject, random.randrange(len(subject.examples.labels))))

    st.button("Example", icon=":material/shuffle:", on_click=another)
    with st.popover("Use a picture", icon=":material/photo_camera:"):
        if st.toggle("Use the camera"):
            st.camera_input("Hold it up", "camera", on_change=take, args=("camera",), width=320)
        else:
            label = "A photo, scan or saved drawing"
            st.file_uploader(label, key="upload", on_change=take, args=("upload",))


def clean_up_switch(me: Visitor) -> None:
    def switch(clean: bool) -> None:
        me.set_drawing(replace(me.work.drawing, clean=clean))

    if me.work.drawing.title == PHOTO:
        st.toggle("Clean up the picture", **widgets.bound("clean", me.work.drawing.clean, switch))


def explain_costs(model: Model) -> None:
    st.markdown(
        "**Cost of this image** compares the input $x$ with the image $p$ on the screen, both in "
        f"*Pixels as CSV*: {model.likelihood.formula()}"
    )
    if not model.variational:
        st.markdown("A plain autoencoder gives one exact code: no draws, no KL and no ELBO.")
        return
    st.markdown(
        f"**KL cost** is how far the encoder's Gaussian lies from N(0, I): ${NORMAL_KL}$, from "
        "`mean` and `std` in *Code as CSV*. Costs are in nats; a nat is 1.44 bits."
    )
    st.latex(ELBO)
    own = "Here the prior is N(0, I), so its KL is the KL cost."
    if model.architecture.prior != "normal":
        own = (
            f"This model's prior $p(z)$ is {model.prior.title}, not N(0, I), so the KL in its ELBO "
            "is not the KL cost: it is the sum of `kl_to_own_prior`, estimated from the same draws."
        )
    if model.architecture.conditional:
        own += " The decoder is also told the class $y$, so the bound is on $-\\log p(x \\mid y)$."
    st.markdown(
        "**Negative ELBO** is an expectation over codes, so it averages the cost of the images "
        "that *Random draws* shows, not the one at the mean. For black and white pixels it is an "
        f"upper bound on $-\\log p(x)$, give or take the luck of the draws. {own}"
    )


def explain_likeness(model: Model) -> None:
    if model.domain.kind == "digits":
        st.markdown(
            "**Looks like** is not the VAE's opinion. A small classifier reads the input; it "
            "learned from MNIST and from real pen strokes. **Unusual** adds how rare the code is, "
            "how much the reconstruction misses, and the classifier's doubt that this is a digit "
            "at all, and ranks the sum among MNIST's test digits."
        )
    else:
        st.markdown(
            "**Looks like** is the class whose training codes this code fits best. **Unusual** "
            "measures the code and what the reconstruction misses (for your own data, also the "
            "picture's contrast and detail), and ranks that among held-out pictures."
        )
