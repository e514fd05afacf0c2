"""usage: wide.py cpu|gpu. Many types and shapes of kernel, each beside a copy of as many bytes."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rows import median_seconds, show

import ppclient

TYPES = ["uint8", "int16", "float16", "int32", "float32", "int64", "float64", "complex64"]


def main(device: Any) -> None:
    client = ppclient.connect(device=device)
    program = client.compile(Path(__file__).with_suffix(".pp").read_text())
    side = 8192 if device == "gpu" else 4096
    count = side * side
    noise = np.random.default_rng(1).random(count, np.float32)
    x, y = client.array(noise), client.array(noise)
    seconds_a_byte = median_seconds(client.copy.prepare(x, y)) / (2 * noise.nbytes)

    def row(label: str, run: Callable[[], object], moved: int) -> None:
        run()
        show(label, median_seconds(run), {"a copy": seconds_a_byte * moved})

    for name in TYPES:
        values = np.resize((noise[:65521] * 4).astype(name), noise.nbytes // np.dtype(name).itemsize - 3)
        a, b = client.array(values), client.array(values)
        row(f"sum {name}", client.sum.prepare(a), values.nbytes)
        if name != "complex64":
            row(f"maximum {name}", client.maximum.prepare(a), values.nbytes)
        row(f"scan {name}", client.inclusive_scan.prepare(a, b), 2 * values.nbytes)

    size = noise.nbytes
    row("sum, unaligned", client.sum.prepare(x[1:]), size)
    row("copy, unaligned", client.copy.prepare(x[1:], y[:-1]), 2 * size)
    row("scan, unaligned", client.inclusive_scan.prepare(x[1:], y[1:]), 2 * size)
    row("x[i + 1] - x[i]", program.difference.prepare(y[:-1], x), 2 * size)
    row("exp(-x * x)", program.gaussian.prepare(y, x), 2 * size)
    points = client.array(noise[: count // 4 * 3].reshape(-1, 3))
    row("lengths of float3", program.lengths.prepare(y[: count // 4], points), size)

    a, b = (client.array(noise.reshape(side, side)) for _ in range(2))
    inner = range(1, side - 1)
    row("2-D stencil", program.stencil2.over(inner, inner).prepare(b, a), 2 * size)
    row("2-D stencil with edges", program.stencil2_edges.prepare(b, a), 2 * size)
    row("transpose", program.transpose.prepare(b, a), 2 * size)
    row("row sums", program.row_sums.prepare(y[:side], a), size)
    shape = (count // 256 // 256, 256, 256)
    a, b = (client.array(noise.reshape(shape)) for _ in range(2))
    row("3-D stencil", program.stencil3.over(*(range(1, n - 1) for n in shape)).prepare(b, a), 2 * size)


if __name__ == "__main__":
    main(sys.argv[1])
