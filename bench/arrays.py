"""ppd's Python package beside the array libraries: NumPy on the CPU; PyTorch, JAX and CuPy on the GPU."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rows import median_seconds, show

import ppclient

STEPS = 30  # of conjugate gradients
Work = Callable[..., Any]
failures: list[str] = []


@dataclass
class Library:
    name: str
    upload: Work
    download: Work
    finish: Work  # waits for a result, which stays on the device
    sparse: Work | None = None  # a CSR matrix from starts, columns and values
    compile: Work | None = None  # if set, it takes no work whose shapes depend on data


def torch_libraries(torch: Any) -> Iterator[Library]:
    eager = Library(
        "PyTorch",
        lambda x: torch.from_numpy(x).cuda(),
        lambda x: x.cpu().numpy(),
        lambda _: torch.cuda.synchronize(),
        lambda start, col, val: torch.sparse_csr_tensor(start, col, val, (len(start) - 1,) * 2),
    )
    yield eager
    yield replace(eager, name="torch.compile", sparse=None, compile=lambda f: torch.compile(f, dynamic=False))


def jax_libraries(jax: Any) -> Iterator[Library]:
    yield Library("JAX", jax.device_put, np.asarray, jax.block_until_ready, compile=jax.jit)


def cupy_libraries(cupy: Any) -> Iterator[Library]:
    csr = importlib.import_module("cupyx.scipy.sparse").csr_matrix
    yield Library(
        "CuPy",
        cupy.asarray,
        cupy.asnumpy,
        lambda _: cupy.cuda.runtime.deviceSynchronize(),
        lambda start, col, val: csr((val, col, start), (len(start) - 1,) * 2),
    )


def find_libraries(device: str) -> Iterator[Library]:
    if device == "cpu":
        yield Library("NumPy", np.asarray, np.asarray, lambda _: None)
        return
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for module, libraries in ("torch", torch_libraries), ("jax", jax_libraries), ("cupy", cupy_libraries):
        try:
            yield from libraries(importlib.import_module(module))
        except ImportError:
            print(f"{module} is skipped: it is not installed")


def statistics(x: Any) -> tuple[Any, ...]:
    y = 2 * x + 0.25
    return y.sum(), (y * y).sum(), y.min(), y.max(), (y > 0).sum()


def conjugate_gradients(a: Any, b: Any) -> Any:
    x, r, p, rr = 0 * b, 1 * b, 1 * b, b @ b
    for _ in range(STEPS):
        if rr <= 0:
            break
        ap = a @ p
        alpha, before = rr / (p @ ap), rr
        x += alpha * p
        r -= alpha * ap
        rr = r @ r
        p = r + rr / before * p
    return x


def stencil(side: int) -> tuple[Any, Any, Any]:
    """The 27-point stencil on a cube whose faces wrap around, as a CSR matrix."""
    cells = np.pad(np.arange(side**3, dtype=np.int32).reshape((side,) * 3), 1, "wrap")
    columns = np.lib.stride_tricks.sliding_window_view(cells, (3, 3, 3)).reshape(-1)
    row = np.where(np.arange(27) == 13, 26.01, -1)
    return np.arange(side**3 + 1, dtype=np.int32) * 27, columns, np.tile(row, side**3)


def close(ours: Any, theirs: Any) -> bool:
    """Peers add floats in another order, NumPy's running sum from left to right."""
    ours, theirs = np.asarray(ours).ravel(), np.asarray(theirs).ravel()
    step = ours.size // 100_003 + 1
    error = np.linalg.norm(ours[::step] - theirs[::step]) if ours.size == theirs.size else np.inf
    return bool(error <= 1e-3 * np.linalg.norm(ours[::step]))


def compare(label: str, ours: Work, expected: Any, peers: list[tuple[Library, Work]]) -> None:
    """`expected` is ppd's result, or a tuple of them."""
    times = {}
    for library, work in peers:
        try:
            found = work()
            pairs = zip(expected, found, strict=True) if isinstance(expected, tuple) else [(expected, found)]
            if not all(close(a, b if isinstance(b, float) else library.download(b)) for a, b in pairs):
                raise ValueError("its result differs")
            times[library.name] = median_seconds(work)
        except Exception as error:
            failures.append(f"{label} FAILED beside {library.name}: {error}")
    show(label, median_seconds(ours), times)


def finished(library: Library, work: Work, *arguments: Any) -> tuple[Library, Work]:
    work = library.compile(work) if library.compile else work

    def run() -> Any:
        result = work(*arguments)
        library.finish(result)
        return result

    return library, run


def stream_rows(client: Any, program: Any, libraries: list[Library], log2: int) -> None:
    data = np.random.default_rng(0).random(2**log2, np.float32) - np.float32(0.5)
    x, y = client.array(data), client.zeros(len(data), "f32")
    copies = [(library, library.upload(data)) for library in libraries]
    eager = [(library, v) for library, v in copies if not library.compile]

    call = client.sum.prepare(x)
    compare(f"Python sum 2^{log2}", call, call(), [finished(p, lambda v: v.sum(), v) for p, v in eager])
    call = client.inclusive_scan.prepare(x, y)
    call()
    compare(
        f"Python scan 2^{log2}", call, y.numpy(), [finished(p, lambda v: v.cumsum(0), v) for p, v in eager]
    )
    call = program.keep_positive.prepare(x, y)
    kept = y[: int(call())].numpy()
    compare(f"Python x[x > 0] 2^{log2}", call, kept, [finished(p, lambda v: v[v > 0], v) for p, v in eager])
    call = program.statistics.prepare(x)
    compare(
        f"Python statistics 2^{log2}", call, tuple(call()), [finished(p, statistics, v) for p, v in copies]
    )


def small_rows(client: Any, libraries: list[Library], devices: list[str]) -> None:
    def in_hand(library: Library) -> tuple[Library, Work]:
        v = library.upload(data)
        return library, lambda: float(v.sum())

    data = np.random.default_rng(0).random(4096, np.float32)
    for device in devices:
        call = client.sum.on(device).prepare(client.array(data))
        compare(
            f"Python sum 2^12 on {device}", call, call(), [in_hand(p) for p in libraries if not p.compile]
        )


def solver_row(client: Any, program: Any, libraries: list[Library], side: int) -> None:
    matrix, b = stencil(side), np.random.default_rng(0).random(side**3) - 0.5
    x = client.zeros(len(b), "f64")
    call = program.cg.prepare(*map(client.array, (*matrix, b)), x, STEPS)
    call()
    peers = [
        finished(p, conjugate_gradients, p.sparse(*map(p.upload, matrix)), p.upload(b))
        for p in libraries
        if p.sparse
    ]
    compare(f"Python conjugate gradients {side}^3", call, x.numpy(), peers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    device = parser.parse_args().device
    libraries = list(find_libraries(device))
    with ppclient.connect(device=device) as client:
        program = client.compile(Path(__file__).with_name("graphs.pp").read_text())
        stream_rows(client, program, libraries, 28 if device == "gpu" else 27)
        small_rows(client, libraries, ["gpu", "auto"] if device == "gpu" else ["cpu"])
        if any(library.sparse for library in libraries):
            for side in 32, 200:
                solver_row(client, program, libraries, side)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
