"""Sample: new pictures from random codes."""

import streamlit as st

from vae import sheets
from vae.app.component import live
from vae.app.views import widgets
from vae.config import MAX_SEED, Source
from vae.live import wire
from vae.live.wire import Json

SOURCES: dict[Source, tuple[str, str]] = {
    "fitted": (
        "Fitted",
        "Codes come from Gaussians fitted to where the training pictures really lie. N(0, I) also "
        "covers the gaps between them, which the decoder has seldom seen and paints as smudges.",
    ),
    "prior": (
        "Learned prior",
        "Codes come from the prior that was trained with the model and gives its likelihood. It "
        "covers odd handwriting too, so it is more varied and less tidy than the fitted mixture.",
    ),
    "normal": (
        "N(0, I)",
        "Codes come from the textbook standard normal. Real codes fill it unevenly, so some draws "
        "land in gaps that the decoder has seldom seen. The fitted mixture avoids those.",
    ),
}


def show() -> None:
    me, subject = widgets.heading_with_model(
        "Sample", "The decoder turns random codes into new pictures. Click one to explore it."
    )
    model, lasting = subject.model, widgets.LASTING
    pictures, controls = st.columns([5, 2], gap="medium")
    with controls:
        learned = model.architecture.prior == "learned"
        source = st.segmented_control(
            "Codes from",
            [source for source in SOURCES if learned or source != "prior"],
            default="fitted",
            required=True,
            format_func=lambda source: SOURCES[source][0],
            key=f"source-{learned}",
            **lasting,
        )
        st.caption(SOURCES[source][1])
        classes = model.domain.classes if source == "fitted" else ()
        label = st.selectbox(
            "Digit" if model.domain.kind == "digits" else "Class",
            classes,
            index=None,
            placeholder="Any" if classes else "Needs labels and fitted codes",
            disabled=not classes,
        )
        count = st.select_slider("Count", (8, 16, 32, 64, 128, 256), 32, key="count", **lasting)
        spread = "How far codes stray. Below 1 is tidier; above 1 is wilder."
        temperature = st.slider(
            "Temperature", 0.0, 2.0, 1.0, 0.05, key="heat", help=spread, **lasting
        )
        st.session_state.seed = me.seed
        st.number_input(
            "Seed",
            0,
            MAX_SEED,
            key="seed",
            on_change=lambda: setattr(me, "seed", st.session_state.seed),
        )
        z = model.sample_codes(count, me.seed, temperature, source, label)
        images, columns = model.decode(z), 4 if count <= 8 else 8 if count <= 64 else 16
        with st.container(horizontal=True):
            widgets.download_png("PNG", "samples.png", lambda: sheets.grid(images, columns, 4, 1))
            widgets.share_link(me, subject)

    def open_in_explore(state: Json) -> None:
        me.explore(subject, z[state["chosen"] % count])
        st.session_state.go_to = "Explore"

    with pictures:
        scene = {"sheet": wire.data_url(sheets.grid(images, columns)), "columns": columns}
        live("sample", scene | {"count": count}, [], {}, open_in_explore)
