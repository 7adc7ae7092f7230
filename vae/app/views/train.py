"""Train: runs the command-line trainer and watches its folder."""

import csv
import json
from pathlib import Path
from typing import Any

import streamlit as st

from vae import report
from vae.app import access, catalog, jobs
from vae.app.keeper import Guest
from vae.app.views import widgets
from vae.config import MAX_LATENTS
from vae.errors import InputError
from vae.records import failed
from vae.training.presets import PRESETS
from vae.training.run import RUNS, Run

DATA = {
    "mnist-sample": "MNIST sample (bundled)",
    "mnist": "MNIST (downloads once)",
    "fashion-mnist": "Fashion-MNIST (downloads once)",
    "own": "My own pictures",
}


def show(me: Guest) -> None:
    widgets.heading("Train", "Train a model of your own, watch it learn, then use it on any page.")
    if not access.may_train():
        st.info(
            "Training is only for a browser on the machine that runs this app. Run VAE Lab on your "
            "own computer, or ask its operator to set `VAE_REMOTE_TRAINING=1`."
        )
        return
    left, right = st.columns([2, 3], gap="medium")
    with left, st.container(border=True):
        new_run()
    with right:
        runs = sorted(RUNS.glob("*/run.json"), key=lambda path: path.stat().st_mtime, reverse=True)
        folders = [path.parent for path in runs]
        if jobs.current:
            folders = list(dict.fromkeys([jobs.current.run.folder, *folders]))
        if not folders:
            st.info("No runs yet. The `quick` preset takes a few seconds.")
            return
        busy = jobs.is_busy()
        folder = st.selectbox("Run", folders, disabled=busy, key=f"run-{folders[0]}-{busy}")
        st.fragment(watch, run_every=0.7 if busy else None)(me, Run(folder), busy)


def new_run() -> None:
    lasting: dict[str, Any] = {"persist_state": "session"}
    left, right = st.columns([2, 3])
    preset = left.selectbox("Preset", list(PRESETS), key="preset", **lasting)
    data = right.selectbox("Data", list(DATA), format_func=DATA.__getitem__, key="data", **lasting)
    if data == "own":
        data = st.text_input("Folder of pictures, or NumPy file", key="own", **lasting).strip(' "')
        data = data and str(Path(data).expanduser())
    recipe, columns = PRESETS[preset], st.columns(3)
    variational = recipe.architecture.variational
    latents = columns[0].number_input("Latents", 1, MAX_LATENTS, recipe.architecture.latents)
    beta = columns[1].number_input(
        "Beta",
        min_value=0.0,
        max_value=1000.0,
        value=recipe.beta,
        step=0.5,
        disabled=not variational,
        help="The weight of the KL term, which an autoencoder does not have.",
    )
    epochs = columns[2].number_input("Epochs", 1, 1000, recipe.epochs)
    flags = [
        f"--preset={preset}",
        f"--dataset={data}",
        f"--latents={latents}",
        f"--epochs={epochs}",
    ]
    flags += [f"--beta={beta:g}"] if variational else []
    if st.button("Start training", type="primary", disabled=jobs.is_busy() or not data):
        run = Run.new(preset)
        jobs.start(run, [*flags, f"--out={run.folder}"])
        st.rerun()
    st.caption("The same in a terminal:")
    st.code(jobs.command_line(flags), language=None, wrap_lines=True)


def watch(me: Guest, run: Run, was_busy: bool) -> None:
    if was_busy != jobs.is_busy():
        st.rerun()
    if was_busy:
        progress(run)
        st.button("Stop", icon=":material/stop:", on_click=jobs.stop)
    elif run.model.exists():
        finished(me, run)
    else:
        stopped(run)
    history = (
        list(csv.DictReader(run.metrics.read_text().splitlines())) if run.metrics.exists() else []
    )
    if history:
        curves(history)
        for picture in run.sheets()[-1:]:
            unit, number = picture.stem.split("-")
            caption = f"Pictures and their reconstructions after {unit} {int(number)}"
            st.image(picture.read_bytes(), caption)


def progress(run: Run) -> None:
    if not run.progress.exists():
        st.progress(0, "Loading the data…")
        return
    state = json.loads(run.progress.read_bytes())
    minutes, seconds = divmod(round(state["seconds_left"]), 60)
    st.progress(state["fraction"], f"{state['fraction']:.0%}, about {minutes}:{seconds:02} left")


def stopped(run: Run) -> None:
    error = jobs.current and jobs.current.run == run and jobs.current.error()
    if (said := run.read_verdict()) and failed(said):
        st.error(widgets.plain(" ".join([said["summary"], *said["remarks"]])))
        return
    if error:
        st.error(widgets.plain(error))
    else:
        st.info("Stopped. Every finished epoch is saved.")
    if run.settings.exists() and st.button("Resume", icon=":material/play_arrow:"):
        jobs.start(run, [f"--resume={run.folder}"])
        st.rerun()


def finished(me: Guest, run: Run) -> None:
    name = catalog.run_name(run.folder)
    try:
        record = catalog.get(name).model.record
    except InputError as error:
        st.error(widgets.plain(str(error)))
        return
    if said := record["verdict"]:
        tell = st.success if said["outcome"] == "learned" else st.warning
        tell(widgets.plain(" ".join(["Finished.", said["summary"], *said["remarks"]])))
    if test := record["test"]:
        figures = ", ".join(f"{key} {value}" for key, value in report.table(test).items())
        st.caption(widgets.plain(f"Test split ({report.protocol(test)}): {figures}."))
    with st.container(horizontal=True):
        if st.button("Draw with this model", type="primary"):
            me.change(model=name)
            me.destination = "Draw"
            st.rerun()
        widgets.download("Checkpoint", f"{run.folder.name}.safetensors", run.model.read_bytes)


def curves(history: list[dict[str, str]]) -> None:
    # The first term of a run is the one that it minimises.
    key = next(name for name in history[0] if name.startswith("train_")).removeprefix("train_")
    title = report.title(key)
    values = [
        {"Epoch": float(row["epoch"]), "split": split, "loss": float(row[f"{split}_{key}"])}
        for row in history
        for split in ("train", "validation")
    ]
    encoding = {
        "x": {"field": "Epoch", "type": "quantitative", "axis": {"tickMinStep": 1, "format": "d"}},
        "y": {"field": "loss", "type": "quantitative", "title": title, "scale": {"zero": False}},
        "color": {"field": "split", "title": None},
        "strokeDash": {"field": "split", "title": None},
    }
    mark = {"type": "line", "point": True}
    st.vega_lite_chart({"data": {"values": values}, "mark": mark, "encoding": encoding}, height=220)
