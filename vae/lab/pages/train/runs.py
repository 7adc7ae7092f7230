"""The Train page's runs: a table of them all, and the chosen ones in full."""

import json
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vae.analysis import figures
from vae.analysis.latent_map import plane_in_words
from vae.lab import catalog, wire
from vae.lab.map import map_scene
from vae.lab.pages import compare
from vae.lab.pages.train import jobs
from vae.lab.pages.train.form import in_field_words
from vae.lab.panel import Panel, Scene
from vae.lab.wire import Json
from vae.storage import describe
from vae.storage.records import Row
from vae.training.film import Film
from vae.training.run import RUNS, Run, version
from vae.training.settings import in_words

LISTED, MOST_SHOWN = 50, 24
UNREADABLE = (OSError, ValueError, LookupError, TypeError)  # one damaged run spoils no other


def states() -> dict[Run, str]:
    """Each run's status, the newest first. This server's job counts before it has a folder."""
    runs = sorted(catalog.runs(), key=lambda run: version(run.settings), reverse=True)
    found: dict[Run, str] = {run: run.status() for run in runs}
    if (job := jobs.current) and not job.began:
        found = dict.fromkeys(job.runs, "loading" if job.running else "not begun") | found
    elif job and job.running:
        found |= {run: "waiting" for run in job.runs if found.get(run) == "stopped"}
    return found


def declare(panel: Panel) -> Scene:
    session, state = panel.session, states()
    named = {catalog.run_name(run): run for run in state}
    asked = panel.value(
        "shown", list(named)[:1], lambda v: list(map(str, wire.listed(v, MOST_SHOWN)))
    )
    chosen = [named[name] for name in asked if name in named]
    finished = [catalog.run_name(run) for run in chosen if state[run] == "finished"]

    def open_on(page: str, values: Json) -> None:
        session.set(values)
        session.go_to(page)

    comparable = 2 <= len(finished) <= compare.PLACES
    if len(chosen) > 1:
        panel.button(
            "compare",
            "Open on Compare",
            lambda: open_on("compare", compare.as_parts(finished)),
            comparable,
        )
    # Of several, the one that is training is told in full, and otherwise the last.
    run = next((run for run in chosen if state[run] == "training"), chosen[-1] if chosen else None)
    job = jobs.current if jobs.current and run in jobs.current.runs else None
    if job and job.running:
        panel.button("stop", "Stop", jobs.stop)
    if run and state[run] == "finished":
        panel.button(
            "draw",
            "Draw with this model",
            lambda: open_on("draw", {"model": catalog.run_name(run)}),
            primary=True,
        )
        panel.download(
            "checkpoint", "Checkpoint", f"{run.folder.name}.safetensors", run.model.read_bytes
        )
        panel.controls["publish"] = {
            "kind": "switch",
            "label": "Publish to remote visitors",
            "value": run.published.exists(),
        }
        panel.handlers["publish"] = lambda on: (
            run.published.touch() if on else run.published.unlink(True)
        )
    if run and state[run] == "stopped":
        panel.button("resume", "Resume", lambda: resume(run), not jobs.is_busy())

    return lambda: {
        "busy": jobs.is_busy() or "training" in state.values(),
        "gone": [name for name in asked if name not in named],
        "rows": [row(run, state[run]) for run in list(state)[:LISTED]],
        "unlisted": max(0, len(state) - LISTED),
        "run": run
        and {"name": catalog.run_name(run)}
        | headline(run, state[run], job)
        | pictures(run, state[run]),
        "curves": curves(tuple((run, freshness(run.metrics, state[run])) for run in chosen)),
        "key": [
            {"name": catalog.run_name(run), "colour": colour}
            for run, colour in zip(chosen, figures.RUN_COLOURS * 3, strict=False)
        ],
    }


def resume(run: Run) -> None:
    """With the rest of its sweep, if it has one."""
    sweep = Run(run.folder.parent)
    runs = sweep.sweep() if sweep.folder != RUNS else []
    whole = sweep if run in runs else run
    jobs.start(whole, runs if run in runs else [run], [f"--resume={whole.folder}"])


def row(run: Run, state: str) -> Json:
    cells = {"Data": "", "Settings": "", "State": state, "Verdict": ""}
    with suppress(*UNREADABLE):
        settings = run.read_settings()
        data, recipe = Path(settings.dataset).name, settings.recipe
        cells["Data"] = "from memory" if data == run.own_data.name else data
        cells["Settings"] = f"{settings.preset}: {in_words(recipe)}, rate {recipe.learning_rate:g}"
        if settings.start_from:
            start = Path(settings.start_from)
            cells["Settings"] += (
                f", from {start.parent.name if start.name == run.model.name else start.stem}"
            )
    if said := run.read_verdict():
        with suppress(*UNREADABLE):
            cells["Verdict"] = said["outcome"]
            cells["Verdict"] += f", {said['fidelity']['model']:.1f} dB" if said["fidelity"] else ""
    return {"name": catalog.run_name(run), "cells": cells}


def headline(run: Run, state: str, job: jobs.Job | None) -> Json:
    """A tone and a sentence and, while it is at work, how far it has come."""
    said, line = run.read_verdict(), job.last_line() if job else ""
    if state in ("loading", "waiting", "training"):
        note = (
            ""
            if job and job.running
            else "Another process is training this run. Stop it there, with Ctrl-C."
        )
        with suppress(*UNREADABLE):
            progress = json.loads(run.progress.read_bytes())
            minutes, seconds = divmod(round(progress["seconds_left"]), 60)
            text = f"{progress['fraction']:.0%}, about {minutes}:{seconds:02} left"
            return {"text": text, "fraction": progress["fraction"], "note": note}
        percent = int(line) if line.isdecimal() and state == "loading" else None
        text = "Loading the data…" if state == "loading" else "Starting…"
        return {
            "text": text if percent is None else f"{text} {percent}%",
            "fraction": (percent or 0) / 100,
            "note": note,
        }
    if said and state in ("finished", "failed"):
        story = in_field_words(" ".join([said["summary"], *said["remarks"]]))
        tone = {"learned": "good", "collapsed": "warning"}.get(said["outcome"], "bad")
        note = " · ".join(f"{way}: {dB}" for way, dB in describe.fidelity_table(said).items())
        note = note and f"PSNR, how close reconstructions come (higher is better). {note}"
        return {"tone": tone, "text": "Finished. " * (state == "finished") + story, "note": note}
    if state == "finished":
        return {"text": "Finished, but it has no verdict to show. Judge it by its reconstructions."}
    if job and job.failed:
        return {
            "tone": "bad",
            "text": "The trainer ended unexpectedly." if line.isdecimal() else in_field_words(line),
        }
    if not run.settings.exists():
        return {"text": "Stopped while the data was loading, so there is nothing to resume."}
    return {
        "text": "Stopped. Resume goes on from "
        f"{'its last save' if run.state.exists() else 'the start'}."
    }


def pictures(run: Run, state: str) -> Json:
    shown: Json = {}
    with suppress(*UNREADABLE):
        shown["found"], shown["leftOut"] = run.read_notes()
    with suppress(*UNREADABLE):
        sheet = run.sheets()[-1]
        unit, number = sheet.stem.split("-")
        shown["caption"] = f"Held-out pictures and their reconstructions after {unit} {int(number)}"
        shown["sheet"] = wire.data_url(sheet.read_bytes())
    with suppress(*UNREADABLE):
        shown["film"] = film(run, freshness(run.film, state))
    return shown


def freshness(path: Path, state: str) -> object:
    """When a figure is to be drawn again. That takes a while, so in training it is not often."""
    return (path.exists(), time.monotonic() // 3) if state == "training" else version(path)


@lru_cache(maxsize=8)
def film(run: Run, version: object) -> Json:
    recording, latents = Film.read(run.film), run.read_settings().recipe.architecture.latents
    (bounds, frames), classes = (
        recording.frames(480),
        {n: i for i, n in enumerate(recording.classes)},
    )
    return {
        "map": map_scene(frames[-1], bounds, classes, latents > 2),
        "steps": recording.steps,
        "pictures": list(map(wire.data_url, frames)),
        "note": plane_in_words(latents, len(classes) > 2) if latents > 2 else "",
    }


@lru_cache(maxsize=8)
def curves(runs: tuple[tuple[Run, object], ...]) -> list[tuple[str, str]]:
    """A chart for each column of the runs' metrics.csv."""
    from matplotlib.figure import Figure  # here, so that other pages need not wait for it

    histories: list[list[Row]] = []
    charts = []
    for run, _ in runs:
        histories.append([])
        with suppress(*UNREADABLE):
            histories[-1] = [row for row in run.read_metrics() if "epoch" in row]
    for term in figures.logged_terms(histories):
        figure = Figure(figsize=(3, 2.3), dpi=150)
        figure.subplots_adjust(0.2, 0.2, 0.96, 0.87)
        figures.plot_curves(figure.subplots(), histories, term)
        charts.append((describe.title(term), wire.data_url(figures.as_png(figure))))
    return charts
