"""What the Python benchmarks share: timing, and rows printed as bench-cpu prints them."""

import statistics
import time
from collections.abc import Callable


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def median_seconds(run: Callable[[], object]) -> float:
    """Of as many runs as fit a short while, after the threads of whoever ran before have stopped spinning."""
    time.sleep(0.025)
    times = [seconds(run)]
    while sum(times) < (0.5 if len(times) < 7 else 0.04):
        times.append(seconds(run))
    return statistics.median(times)


def amount(value: float, unit: str) -> str:
    if unit == "s":
        value, unit = (value * 1e6, "us") if value < 1e-2 else (value * 1e3, "ms")
    return f"{value:6.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def show(label: str, ours: float, peers: dict[str, float], unit: str = "s") -> None:
    """Less is better. A peer named "target" is the most that ppd should take."""
    cells = [f"{label:<32} {amount(ours, unit)}"]
    for name, theirs in peers.items():
        cells.append(f"{name:<9} {amount(theirs, unit)}" + (f" {theirs / ours:5.2f}x" if ours > 0 else ""))
    print(" | ".join(cells), flush=True)
