"""Compare: one drawing through several models."""

from collections import defaultdict

import streamlit as st

from vae import report
from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import draw, widgets
from vae.live.panels import compare
from vae.live.subject import Subject

# Each pair comes from one command, with one flag changed.
LESSONS = {
    "Autoencoder or VAE": (
        ["small-16-autoencoder", "small-16"],
        "Only the noise and the KL differ. Both reconstruct, but only the VAE decodes N(0, I).",
    ),
    "2 latents or 16": (
        ["small-beta-1", "small-16"],
        "Only the latents differ. Two can name the digit and little else; sixteen keep your hand.",
    ),
    "Low or high beta": (
        ["small-16", "small-16-beta-4"],
        "Only beta differs. A high one charges more for information, so detail is dropped.",
    ),
}


def show(me: Guest) -> None:
    names = me.models()
    asked = me.control("compare.models", LESSONS["Autoencoder or VAE"][0])[:4]
    chosen = [name for name in asked if name in names]
    if chosen != asked:
        gone = ", ".join(str(name) for name in asked if name not in names)
        me.notices.append(f"No longer there, so left out: {gone:.200}.")
        me.set_controls({"compare.models": chosen})
    lesson = next((name for name, (models, _) in LESSONS.items() if models == chosen), None)

    def follow(name: str | None) -> None:
        me.set_controls({"compare.models": LESSONS[name][0]} if name else {})

    left, right = st.columns([1, 1], vertical_alignment="center", gap="xsmall")
    with left:
        sentence = LESSONS[lesson][1] if lesson else "One drawing, through several models at once."
        widgets.heading("Compare", sentence)
    ready = widgets.bound("lesson", lesson, follow)
    right.pills("Ready choices", list(LESSONS), label_visibility="collapsed", wrap=True, **ready)
    subjects = [me.subject(name) for name in chosen]
    with st.container():
        if subjects:
            live(me, compare.panel(me, subjects))
        else:
            st.info("Choose two to four models.")
    with widgets.toolbar():
        picked = widgets.control(me, "compare.models", chosen)
        st.multiselect(
            "Models", names, max_selections=4, label_visibility="collapsed", wrap=True, **picked
        )
        if subjects:
            for subject in [s for s in subjects if s.model.architecture.conditional][:1]:
                widgets.class_picker(me, subject)
            draw.picture_tools(me, subjects[0])
            draw.clean_up_switch(me)
    figures(subjects)


def figures(subjects: list[Subject]) -> None:
    """One table for each protocol, so that unlike figures never share a column."""
    tables: dict[tuple[str, object], list[dict[str, str]]] = defaultdict(list)
    for subject in subjects:
        record, (_, height, width) = subject.model.record, subject.model.domain.shape
        if test := record["test"]:
            own = record["dataset"] == "custom"
            data = "own pictures" if own else record["dataset"]
            measured = report.protocol(test, subject.model.architecture.conditional)
            protocol = f"Test split of {data} at {width}×{height}: {measured}"
            pictures = own and (record["test_data"] or subject.name)
            tables[protocol, pictures].append({"Model": subject.name} | report.table(test))
    if len(tables) > 1:
        st.markdown("These were measured in different ways. Compare only within a table.")
    for (protocol, _), rows in tables.items():
        st.caption(widgets.plain(protocol))
        widgets.table(rows)
