"""What the benchmarks share: timing, and printing one figure a line."""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

OUTPUT = Path(__file__).parent / ".cache"


def show(name: str, figure: str) -> None:
    print(f"  {name:<58}{figure}", flush=True)


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median of `repeats` timings."""
    timings = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        timings.append(time.perf_counter() - started)
    return statistics.median(timings)


def spread(milliseconds: Sequence[float]) -> str:
    tail = statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    return f"median {statistics.median(milliseconds):.1f} ms, 95th percentile {tail:.1f} ms"


@dataclass
class Command:
    seconds: float
    megabytes: int  # the most memory it held
    output: str


def command(*arguments: object) -> Command:
    """Runs a command that must succeed."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(list(map(str, arguments)), stdout=output, stderr=errors)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        elapsed = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return Command(elapsed, peak // 10**6, output.read())
