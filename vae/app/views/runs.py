"""The Train page's runs: a table of them all, and the chosen ones in full."""

import json
import math
from contextlib import suppress
from pathlib import Path

import streamlit as st

from vae import report
from vae.app import catalog, jobs
from vae.app.component import live
from vae.app.keeper import Guest
from vae.app.views import curves, widgets
from vae.app.views.widgets import plain
from vae.errors import InputError
from vae.live.panels import player
from vae.training.recorder import Film
from vae.training.run import Run

LISTED = 50


def began(run: Run) -> float:
    try:
        return run.settings.stat().st_mtime
    except OSError:
        return math.inf  # it is only just beginning


def short_name(name: str) -> str:
    return name.removeprefix("runs/")


def show(me: Guest, states: dict[Run, str], refresh: float | None) -> None:
    named = {catalog.run_name(run.folder): run for run in states}
    if not named:
        st.info("No runs yet. The first takes a few seconds.")
        return
    shown = [name for name in me.control("train.shown", list[str]()) if name in list(named)]
    shown = shown or [next(iter(named))]
    with widgets.toolbar():
        st.multiselect(
            "Runs to show",
            list(named),
            format_func=short_name,
            max_selections=8,
            label_visibility="collapsed",
            wrap=True,
            **widgets.control(me, "train.shown", shown),
        )
        finished = [name for name in shown if states[named[name]] == "finished"]
        if st.button(
            "Open on Compare", disabled=len(finished) < 2, help="Choose two to four finished runs."
        ):
            me.set_controls({"compare.models": finished[:4]})
            me.destination = "Compare"
            st.rerun()
    chosen = {short_name(name): named[name] for name in shown}
    st.fragment(details, run_every=refresh)(me, chosen, states)
    st.subheader("All runs", anchor=False)
    widgets.table([row(name, run, states[run]) for name, run in list(named.items())[:LISTED]])
    if len(named) > LISTED:
        st.caption(f"The newest {LISTED} of {len(named)}.")


def row(name: str, run: Run, state: str) -> dict[str, str]:
    cells = {"Run": short_name(name), "Data": "", "Settings": "", "State": state, "Verdict": ""}
    with suppress(InputError):
        settings = run.read_settings()
        cells["Data"] = (
            "from memory"
            if Path(settings.dataset).name == run.own_data.name
            else Path(settings.dataset).name
        )
        cells["Settings"] = f"{settings.preset}: {settings.recipe.describe()}"
    if said := run.read_verdict():
        fidelity = said["fidelity"]
        cells["Verdict"] = said["outcome"] + (f", {fidelity['model']:.1f} dB" if fidelity else "")
    return cells


def details(me: Guest, chosen: dict[str, Run], states: dict[Run, str]) -> None:
    name, run = list(chosen.items())[-1]
    if len(chosen) > 1:
        st.caption(f"The curves are of all these runs; the rest is of {plain(name)}.")
    with st.container():
        headline(me, run, states[run])
    # A run that is deleted or half written is noticed at the next refresh.
    with suppress(OSError, ValueError, KeyError):
        notes = run.found.read_text(encoding="utf-8").splitlines() if run.found.exists() else []
        if left_out := [n for n in notes if n.startswith(("Skipped", "Ignored", "Left out"))]:
            st.warning(plain(" ".join(left_out)))
        left, right = st.columns([2, 3])
        if run.film.exists():
            latents = run.read_settings().recipe.architecture.latents
            with left:
                live(me, player.panel(name, Film.read(run.film), latents))
        for picture in run.sheets()[-1:]:
            unit, number = picture.stem.split("-")
            caption = f"Held-out pictures and their reconstructions after {unit} {int(number)}"
            right.image(picture.read_bytes(), caption, width="stretch")
        right.caption(plain(" ".join(note for note in notes if note not in left_out)))
        curves.show({name: run.read_metrics() for name, run in chosen.items()})


def headline(me: Guest, run: Run, state: str) -> None:
    job = jobs.current if jobs.current and jobs.current.run == run else None
    said = run.read_verdict()
    story = (
        plain(report.in_page_words(" ".join([said["summary"], *said["remarks"]]))) if said else ""
    )
    if state in ("loading", "training"):
        progress(run, job)
    elif state == "failed":
        st.error(story)
    elif state == "finished":
        if said:
            (st.success if said["outcome"] == "learned" else st.warning)(f"Finished. {story}")
            st.caption(
                " · ".join(f"{way}: {dB}" for way, dB in report.fidelity_table(said).items())
            )
        else:
            st.info("Finished, before runs had verdicts. Judge it by its reconstructions.")
        with widgets.toolbar():
            if st.button("Draw with this model", type="primary"):
                me.change(model=catalog.run_name(run.folder))
                me.destination = "Draw"
                st.rerun()
            widgets.download("Checkpoint", f"{run.folder.name}.safetensors", run.model.read_bytes)
            publish(run)
    else:
        stopped(run, job)


def publish(run: Run) -> None:
    def switch(on: bool) -> None:
        run.published.touch() if on else run.published.unlink(missing_ok=True)

    st.toggle(
        "Publish",
        help="Lets remote visitors use this model and see its example pictures.",
        **widgets.bound(f"publish-{catalog.run_name(run.folder)}", run.published.exists(), switch),
    )


def progress(run: Run, job: jobs.Job | None) -> None:
    with widgets.toolbar():
        try:
            state = json.loads(run.progress.read_bytes())
            minutes, seconds = divmod(round(state["seconds_left"]), 60)
            st.progress(
                state["fraction"], f"{state['fraction']:.0%}, about {minutes}:{seconds:02} left"
            )
        except OSError:
            done = job.file_percent() if job else None
            st.progress(done or 0, "Loading the data…" + ("" if done is None else f" {done}%"))
        if job and job.running:
            st.button("Stop", icon=":material/stop:", on_click=jobs.stop)
    if not (job and job.running):
        st.caption("Another process is training this run. Stop it there, with Ctrl-C.")


def stopped(run: Run, job: jobs.Job | None) -> None:
    if job and job.failed:
        st.error(plain(report.in_page_words(job.last_line()) or "The trainer ended unexpectedly."))
    elif not run.settings.exists():
        st.info("Stopped while the data was loading, so there is nothing to resume.")
    elif run.state.exists():
        st.info("Stopped. Resume goes on from its last save.")
    else:
        st.info("Stopped before its first save. Resume starts it again.")
    if run.settings.exists() and st.button(
        "Resume", icon=":material/play_arrow:", disabled=jobs.is_busy()
    ):
        jobs.start(run, [f"--resume={run.folder}"])
        st.rerun()
