"""Times the Python package beside C, and ppctl beside NumPy. It uses the daemon that a client would find."""

import ctypes
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rows import show

import ppclient

ROOT = Path(__file__).resolve().parents[1]
CALLS = 1000


def compare(
    label: str, ours: Callable[[], object], name: str, peer: Callable[[], object], calls: int = 1
) -> None:
    """Takes turns, so that both see the same machine."""
    turns = [(timeit.timeit(ours, number=1), timeit.timeit(peer, number=1)) for _ in range(9)]
    a, b = (statistics.median(times) / calls for times in zip(*turns, strict=True))
    show(label, a, {name: b})


def small_calls(directory: Path) -> None:
    library = directory / "loop.so"
    includes = [f"-I{ROOT}/client", "-idirafter", f"{ROOT}/proto"]
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", *includes, f"{ROOT}/bench/python_peer.c", "-o", library],
        check=True,
    )
    ctypes.CDLL("libppclient.so.0", ctypes.RTLD_GLOBAL)
    repeat = ctypes.CDLL(str(library)).repeat
    client = ppclient.connect()
    call = client.sum.prepare(client.array(np.ones(4096, np.float32)))
    assert call() == 4096 and repeat(call._pointer, 1) == 0
    compare(
        "Python, prepared sum of 4,096",
        lambda: [call() for _ in range(CALLS)],
        "C",
        lambda: repeat(call._pointer, CALLS),
        CALLS,
    )


def sum_file(label: str, argument: str, name: str, peer: Callable[[], float]) -> None:
    def ours() -> float:
        return float(subprocess.check_output(["ppctl", "reduce", "sum", argument]))

    assert np.isclose(ours(), peer(), rtol=1e-4)
    compare(label, ours, name, peer)


def files(directory: Path) -> None:
    random, npy, csv = np.random.default_rng(0), directory / "x.npy", directory / "x.csv"
    np.save(npy, random.random(2**27, np.float32))
    sum_file("ppctl, sum of a 512 MiB .npy", str(npy), "np.load", lambda: np.load(npy).sum())
    np.savetxt(csv, random.random((10**6, 3)), "%.6f", ",", header="a,b,c", comments="")
    sum_file(
        "ppctl, sum of 10^6 rows of CSV",
        f"{csv}:b",
        "np.loadtxt",
        lambda: np.loadtxt(csv, delimiter=",", skiprows=1, usecols=1).sum(),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small_calls(Path(scratch))
        files(Path(scratch))
