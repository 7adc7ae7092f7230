"""Compare: one drawing through several models."""

from collections import defaultdict
from functools import lru_cache

import streamlit as st

from vae import report, sheets
from vae.app import catalog, visitor
from vae.app.component import live
from vae.app.views import widgets
from vae.live import wire
from vae.live.subject import Subject
from vae.live.wire import Json

LESSONS = {
    "Autoencoder or VAE": (
        ["autoencoder", "dense"],
        "Both reconstruct, but only the VAE was trained so that N(0, I) decodes to digits.",
    ),
    "2 latents or many": (
        ["mnist-2d", "mnist"],
        "Two numbers can name the digit and little else. Thirty-two keep your handwriting.",
    ),
    "Low or high beta": (
        ["dense", "mnist-beta"],
        "A high beta charges more for information, so the code keeps only the broad shape.",
    ),
    "Classic or best": (
        ["planar", "dense", "conv", "mnist"],
        "Three widely taught recipes, beside a residual network. That one learned a prior of its "
        "own, so N(0, I) does not suit it.",
    ),
}


def show() -> None:
    me, state = visitor.current(), st.session_state
    widgets.heading("Compare", "One drawing, through several models at once.")
    names = catalog.names()
    chosen = me.controls.get("compared", LESSONS["Classic or best"][0])
    state.compared = chosen = [name for name in chosen if name in names]
    state.lesson = next((name for name, (models, _) in LESSONS.items() if models == chosen), None)

    def follow_lesson() -> None:
        if state.lesson:
            me.controls["compared"] = LESSONS[state.lesson][0]

    left, right = st.columns([5, 4], vertical_alignment="bottom")
    left.pills("Ready choices", list(LESSONS), key="lesson", on_change=follow_lesson)
    right.multiselect(
        "Models",
        names,
        key="compared",
        max_selections=4,
        on_change=lambda: me.controls.update(compared=state.compared),
    )
    if len(chosen) < 2:
        st.info("Choose two to four models.")
        return
    subjects = [catalog.get(name) for name in chosen]
    picture, canvas = me.canvas(subjects[0])
    scene = {
        "picture": picture,
        "models": [
            card(subject) | {"name": name} for name, subject in zip(chosen, subjects, strict=True)
        ],
        "lesson": LESSONS[state.lesson][1] if state.lesson else "",
    }
    views = [widgets.drawing_view("copy", name, me) for name in chosen]
    live("compare", scene, views, canvas, me.keep_canvas)
    figures(dict(zip(chosen, subjects, strict=True)))


@lru_cache(maxsize=16)
def card(subject: Subject) -> Json:
    model = subject.model
    beta = model.record["recipe"].get("beta", 1)
    kind = f"beta {beta:g}" if model.variational else "not variational"
    samples = {
        source: wire.data_url(sheets.grid(model.sample(8, seed=0, source=source), 4))
        for source in ("fitted", "normal")
    }
    return {"about": f"{model.latents} latents, {kind}"} | samples


def figures(subjects: dict[str, Subject]) -> None:
    """One table for each protocol, so that unlike figures never share a column."""
    tables: dict[str, list[Json]] = defaultdict(list)
    for name, subject in subjects.items():
        record, (_, height, width) = subject.model.record, subject.model.domain.shape
        if test := record["test"]:
            data = f"the data of {name}" if record["dataset"] == "custom" else record["dataset"]
            protocol = f"Test split of {data} at {width}×{height}: {report.protocol(test)}"
            tables[protocol].append({"Model": widgets.plain(name)} | report.table(test))
    st.subheader("Figures", anchor=False)
    if len(tables) > 1:
        st.markdown("These were measured in different ways. Compare only within a table.")
    for protocol, rows in tables.items():
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        st.caption(widgets.plain(protocol))
        st.markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))
