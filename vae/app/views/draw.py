"""Draw: one pass through the model, while the pen moves."""

import streamlit as st

from vae.app.component import live
from vae.app.views import widgets
from vae.app.visitor import Visitor
from vae.errors import InputError
from vae.live import scenes
from vae.live.subject import Subject
from vae.pictures.reading import open_picture

ELBO = r"""
-\log p(x) \;\le\;
\underbrace{-\,\mathbb{E}_{q(z \mid x)} \log p(x \mid z)}_{\text{reconstruction}} \;+\;
\underbrace{\mathrm{KL}\big(q(z \mid x) \,\|\, p(z)\big)}_{\text{KL}}
"""


def show() -> None:
    me, subject = widgets.heading_with_model(
        "Draw",
        "The encoder squeezes your drawing into a few numbers. "
        "The decoder paints it again from those alone.",
    )
    model, notice = subject.model, st.container()
    try:
        view = widgets.drawing_view("draw", me.model, me)
    except InputError as error:
        notice.error(widgets.plain(str(error)))
        view = {"view": "draw", "model": me.model}
    picture, state = me.canvas(subject)
    scene = scenes.draw(subject, picture)
    state |= {"random": me.controls.get("random", False), "seed": 0}
    [frame] = live("draw", scene, [view], state, me.keep_canvas)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Example", icon=":material/shuffle:", on_click=next_example, args=(me,))
        picture_input(me, subject, notice)
        if "mean" in frame:
            widgets.download_code(**{key: frame[key] for key in ("mean", "std") if key in frame})
        if me.picture is not None and model.domain.kind != "custom":
            st.session_state.clean = me.clean
            st.toggle("Clean up the picture", key="clean", on_change=switch_clean_up, args=(me,))
    explain(subject)


def next_example(me: Visitor) -> None:
    me.replace_drawing(example=0 if me.example is None else me.example + 1)


def switch_clean_up(me: Visitor) -> None:
    me.clean = st.session_state.clean
    me.codes.clear()


def picture_input(me: Visitor, subject: Subject, notice: st.delta_generator.DeltaGenerator) -> None:
    def take(key: str) -> None:
        if file := st.session_state[key]:
            try:
                picture = open_picture(file)
                subject.model.prepare(picture, me.clean)  # a bad picture must not cost the drawing
                me.replace_drawing(picture=picture)
            except InputError as error:
                st.session_state.refusal = f"{file.name}: {error}"

    if refusal := st.session_state.pop("refusal", None):
        notice.error(widgets.plain(refusal))
    with st.popover("Use a picture", icon=":material/photo_camera:"):
        label = "A photo, scan or saved drawing"
        st.file_uploader(label, key="upload", on_change=take, args=("upload",))
        if st.toggle("Use the camera"):
            st.camera_input("Hold it up to the camera", "camera", on_change=take, args=("camera",))


def explain(subject: Subject) -> None:
    with st.expander("What the numbers mean"):
        if subject.model.variational:
            st.markdown("Training lowers the sum of the two costs: the negative ELBO.")
            st.latex(ELBO)
            st.markdown(
                "**Reconstruction** is the cost of the pixels, given the code: here their "
                "cross-entropy at the one code shown. **KL** is the cost of the code itself: how "
                "far the encoder's Gaussian $q(z \\mid x)$ strays from the prior $p(z)$. Both are "
                "in nats; a nat is 1.44 bits."
            )
        else:
            st.markdown(
                "A plain autoencoder gives one exact code and has no prior, so there are no random "
                "draws, no KL and no ELBO. It is trained on the mean squared error alone."
            )
        st.markdown(
            "**Looks like** is the class whose training codes this code fits best. **Unusual** "
            "adds how rare the code is to how much the reconstruction misses, and ranks the sum "
            "among real test pictures."
        )
