"""This checkout beside the last release, in turns: the quick command, one pen and 100."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import harness, live, load
from benchmarks.report import command, show

RELEASE = "b539317"
ROUNDS = 7


def run(data_dir: Path) -> None:
    figures: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name:
        (old := Path(name, "old")).mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=harness.ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        trees = [old, harness.ROOT]
        for i, tree in enumerate(trees * (1 + ROUNDS)):  # the first round only compiles the source
            flags = ("--data-dir", data_dir, "--out", Path(name, str(i)))
            seconds = command(sys.executable, tree / "scripts" / "train.py", *flags).seconds
            figures["quick, seconds"][tree] += [seconds] * (i > 1)
        for tree in trees * 3:
            launch = (*harness.STREAMLIT, str(tree / "streamlit_app.py"))
            with harness.serve(Path(name), command=launch, env={"PYTHONPATH": str(tree)}) as app:
                for what, latencies in drags(app):
                    figures[what][tree] += latencies
                pens = asyncio.run(load.everyone(app.socket_url, "draw", 0, load.SECONDS))
                rate = statistics.mean(map(len, pens)) / load.SECONDS
                figures[f"{load.CLIENTS} pens, images a second each"][tree].append(rate)
    for what, values in figures.items():
        before, now = (statistics.median(values[tree]) for tree in trees)
        show(what, f"{now:.2f} against {before:.2f}: {now / before:.2f} times")


def drags(app: harness.Server) -> Iterator[tuple[str, list[float]]]:
    with sync_playwright() as playwright:
        page = harness.launch_chromium(playwright).new_page()
        page.add_init_script(live.PROBE)
        for what, path, control, way in (
            ("pen, ms", "", "Drawing canvas", live.CIRCLE),
            ("latent map, ms", "explore", "Map of codes", live.CIRCLE),
            ("latent slider, ms", "explore", "Latent 10", live.SWEEP),
            ("scrubber, ms", "interpolate", "Position", live.SWEEP),
        ):
            page.goto(f"{app.url}/{path}")
            yield what, live.timed_drag(page.get_by_label(control), way)[0]
