"""Train: starts the command-line trainer, and shows what the run folders hold."""

import streamlit as st

from vae.app import access, catalog, jobs
from vae.app.keeper import Guest
from vae.app.views import new_run, runs, widgets
from vae.training.run import Run


def show(me: Guest) -> None:
    widgets.heading("Train", "Train a model of your own, watch it learn, then use it on any page.")
    if not access.may_train():
        st.info(
            "Training is only for a browser on the machine that runs this app. Run VAE Lab on your "
            "own computer, or ask its operator to set `VAE_REMOTE_TRAINING=1`."
        )
        return
    st.session_state.busy = jobs.is_busy()
    left, right = st.columns([1, 2], gap="medium")
    with left, st.container(border=True):
        new_run.form(me)
    with right:
        before = states()
        # Slowly even when idle, since a run may begin in a terminal.
        every = 0.7 if jobs.is_busy() or "training" in before.values() else 3
        st.fragment(notice_change, run_every=every)(before)
        runs.show(me, before, every if every < 1 else None)


def states() -> dict[Run, str]:
    """Each run's status, the newest first. This server's job counts before it has a folder."""
    found: dict[Run, str] = {run: run.status() for run in catalog.runs()}
    if (job := jobs.current) and job.run not in found and not job.began:
        found[job.run] = "loading" if job.running else "not begun"
    elif job and job.running and found.get(job.run) == "stopped":
        found[job.run] = "loading"
    return dict(sorted(found.items(), key=lambda item: -runs.began(item[0])))


def notice_change(before: dict[Run, str]) -> None:
    if states() != before or st.session_state.get("busy") != jobs.is_busy():
        st.rerun()
