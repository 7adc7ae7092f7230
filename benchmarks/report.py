"""What the benchmarks share: timing, and printing one figure a line."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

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
