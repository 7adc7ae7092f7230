"""python -m benchmarks [NAME ...] --data-dir DIR"""

import argparse
from pathlib import Path

from benchmarks import (
    handwriting,
    interfaces,
    live,
    load,
    notebook,
    objectives,
    pictures,
    quality,
    release,
    training,
    uploads,
)
from benchmarks.report import OUTPUT

BENCHMARKS = {
    "interfaces": interfaces.run,
    "live": live.run,
    "load": load.run,
    "notebook": notebook.run,
    "training": training.run,
    "objectives": objectives.run,
    "pictures": pictures.run,
    "release": release.run,
    "quality": quality.run,
    "handwriting": handwriting.run,
    "uploads": uploads.run,
    "memory": load.run_memory,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(BENCHMARKS)}")
parser.add_argument("--data-dir", type=Path, default=Path("data"), help="see docs/benchmarks.md")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark called {unknown.pop()}")
OUTPUT.mkdir(exist_ok=True)
for name in options.names or BENCHMARKS:
    print(name)
    BENCHMARKS[name](options.data_dir.resolve())
