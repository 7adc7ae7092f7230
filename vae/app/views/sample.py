"""Sample: new pictures from random codes."""

import streamlit as st

from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.app.views.widgets import control
from vae.config import MAX_SEED
from vae.live.panels import sample


def show(me: Guest) -> None:
    subject = widgets.heading_with_model(
        me,
        "Sample",
        "The decoder turns random codes into new pictures. Click one to explore it.",
        False,
    )
    model, asked = subject.model, sample.Request.of(me, subject)
    sources = sample.sources(model)
    kept_label = None if sample.labelled_source(model) else asked.label
    pictures, controls = st.columns([5, 3], gap="small")
    with pictures:
        live(me, sample.panel(me, subject))
    with controls, st.container(gap="xsmall"):
        st.segmented_control(
            "Codes from",
            list(sources),
            required=True,
            format_func=lambda source: sources[source][0],
            **control(me, "sample.source", asked.source, label=kept_label),
        )
        st.caption(sources[asked.source][1])
        with st.container(horizontal=True, wrap=False):
            st.selectbox(
                "Digit" if model.domain.kind == "digits" else "Class",
                model.learned_classes,
                index=None,
                placeholder="Any" if model.learned_classes else "None known",
                disabled=not model.learned_classes,
                help="Unless the model is conditional, only the fitted mixture knows the classes.",
                **control(
                    me,
                    "sample.label",
                    asked.label,
                    source=sample.labelled_source(model) or asked.source,
                ),
            )
            st.number_input("Seed", 0, MAX_SEED, **control(me, "sample.seed", asked.seed))
        with st.container(horizontal=True, wrap=False):
            st.select_slider("Count", sample.COUNTS, **control(me, "sample.count", asked.count))
            st.slider(
                "Temperature",
                0.0,
                sample.HOTTEST,
                step=0.05,
                help="Multiplies every Gaussian's spread. 1 is the distribution itself.",
                **control(me, "sample.temperature", asked.temperature),
            )
        about = [subject.name, "samples", sources[asked.source][0], asked.label]
        name = " ".join(
            filter(None, [*about, f"seed {asked.seed} temperature {asked.temperature:g}"])
        )
        with widgets.toolbar():
            widgets.undo(me, "sample")
            widgets.download_png("PNG", name, lambda: asked.sheet(4, 1))
            widgets.share_link(me, "sample", with_drawing=False)
