"""ppd as a shared service: many processes, start-up, latency beside other work, and footprints."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from rows import seconds, show

import ppclient

PROCESSES = 14
NOBODY = 65534
PATIENCE = 2  # seconds; a wait that lasts longer is reported as this
HOGS = """
kernel endless(index i, const long x[], reduce(+) long n) {
    while (x[0] == 0) n += 1;
}
kernel ordinary(index i, const long x[], reduce(+) double sum) { sum += random_normal(x[0], i); }
"""
Process = subprocess.Popen[str]


@contextmanager
def daemon(directory: Path, gpu: bool) -> Iterator[Path]:
    """Starts the ppd that clients then find, and gives its directory in /proc."""
    command = ["ppd", "--socket", os.environ["PPD_SOCKET"], "--cache-dir", str(directory / "cache")]
    with subprocess.Popen(command + ([] if gpu else ["--no-gpu"])) as process:
        try:
            while subprocess.run(["ppctl", "status"], capture_output=True).returncode != 0:
                if process.poll() is not None:
                    sys.exit("ppd did not start")
                time.sleep(0.02)
            yield Path(f"/proc/{process.pid}")
        finally:
            process.terminate()


@contextmanager
def mps(directory: Path) -> Iterator[dict[str, str]]:
    """Starts an MPS that only processes with the environment given will use."""
    places = {"CUDA_MPS_PIPE_DIRECTORY": str(directory), "CUDA_MPS_LOG_DIRECTORY": str(directory)}
    environment = {**os.environ, **places}
    subprocess.run(["nvidia-cuda-mps-control", "-d"], env=environment, check=True)
    try:
        yield environment
    finally:
        subprocess.run(["nvidia-cuda-mps-control"], input=b"quit\n", env=environment, check=True)


def answer(worker: Process) -> float:
    line = worker.stdout.readline() if worker.stdout else ""
    if not line:
        sys.exit(f"FAILED: {worker.args!r} ended early")
    return float(line)


@contextmanager
def workers(
    command: list[str], count: int, environment: dict[str, str] | None = None
) -> Iterator[list[Process]]:
    pipe = subprocess.PIPE
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)
            )
            for _ in range(count)
        ]


def seconds_a_job(command: list[str], environment: dict[str, str] | None = None) -> float:
    with workers(command, PROCESSES, environment) as crowd:
        for worker in crowd:
            answer(worker)
        for duration in 1.5, 0.5:  # the first is a warm-up, long enough for kernels to compile
            for worker in crowd:
                print(duration, file=worker.stdin, flush=True)
            jobs = sum(map(answer, crowd))
        return duration / jobs


def gpu_megabytes() -> float:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query).split())) * 2**20 / 1e6


def newcomer(command: list[str], gpu: bool) -> tuple[float, float]:
    """A new process's seconds to its first result, and the GPU memory that it adds."""
    times, sizes = [], []
    for _ in range(3):
        before = gpu_megabytes() if gpu else 0
        with workers(command, 1) as (worker,):
            times.append(answer(worker))
            sizes.append(gpu_megabytes() - before if gpu else 0)
    return statistics.median(times), statistics.median(sizes)


def process_rows(directory: Path, device: str) -> None:
    gpu, cuda = device == "gpu", ["bench-worker-cuda", "gpu"]
    crowds = {"own contexts": seconds_a_job(cuda)} if gpu else {}
    if gpu and shutil.which("nvidia-cuda-mps-control"):
        with mps(directory) as environment:
            crowds["MPS"] = seconds_a_job(cuda, environment)
    elif gpu:
        print("MPS is skipped: nvidia-cuda-mps-control is not on PATH")

    with daemon(directory, gpu):
        for place in [device, "auto"] if gpu else [device]:
            show(
                f"a sum among {PROCESSES} processes, {place}", seconds_a_job(["bench-worker", place]), crowds
            )
        ours = newcomer(["bench-worker", device], gpu)
        theirs = newcomer(cuda, gpu) if gpu else None
        show("a new process's first result", ours[0], {"CUDA": theirs[0]} if theirs else {})
        if theirs:
            show("a new process's GPU memory", ours[1], {"CUDA": theirs[1]}, "MB")
        compile_rows(device)
        latency_rows(device)


def compile_rows(device: Any) -> None:
    def first_run(factor: int) -> float:
        source = f"kernel k(index i, const float x[], reduce(+) float s) {{ s += {factor} * x[i]; }}"
        with ppclient.connect(device=device) as client:
            x, results = client.array(np.ones(100, np.float32)), []
            elapsed = seconds(lambda: results.append(client.compile(source).k(x)))
        assert results == [100 * factor]
        return elapsed

    for label, target in ("a new kernel's first run", 0.3), ("a cached kernel's first run", 0.005):
        show(label, statistics.median(map(first_run, range(2, 7))), {"target": target})


def connect_as_another_user(device: Any) -> Any:
    if os.geteuid() != 0:
        print("the other user is this one: only root can be two")
        return ppclient.connect(device=device)
    os.seteuid(NOBODY)
    try:
        return ppclient.connect(device=device)
    finally:
        os.seteuid(0)


def wait_for(job: Any) -> Any:
    with suppress(TimeoutError, ppclient.CancelledError):
        return job.result(timeout=PATIENCE)


def latencies(small: Any, hogs: list[Any]) -> tuple[list[float], float]:
    """Of small jobs while the hogs run, and then of cancelling those."""
    time.sleep(0.05)
    times: list[float] = []
    results = []
    while len(times) < 300 and sum(times) < PATIENCE:
        time.sleep(0.001)
        times.append(seconds(lambda: results.append(wait_for(small.submit()))))
    assert set(results) <= {4096, None}
    if any(job.done() for job in hogs):
        print("a job beside the small ones ended before them")

    def cancel() -> None:
        for job in hogs:
            job.cancel()
        for job in hogs:
            with suppress(ppclient.Error):
                wait_for(job)

    return times, seconds(cancel)


def latency_rows(device: Any) -> None:
    with ppclient.connect() as client, connect_as_another_user(device) as other:
        program, zero = other.compile(HOGS), other.zeros(1, "i64")
        program.endless.over(0)(zero)
        program.endless.over(1 << 20)(other.array(np.ones(1, np.int64)))
        program.ordinary.over(1 << 20)(zero)
        small = {}
        for place in device, "auto":
            small[place] = client.sum.on(place).prepare(client.array(np.ones(4096, np.float32)))
            small[place]()

        times, cancel = latencies(small["auto"], [program.endless.over(1 << 20).submit(zero)])
        show("beside an endless kernel, worst", max(times), {"target": 0.1})
        show("cancelling the endless kernel", cancel, {"target": 0.1})
        for place, call in small.items():
            times, cancel = latencies(call, [program.ordinary.over(1 << 40).submit(zero) for _ in range(4)])
            show(f"beside long jobs, p99, {place}", float(np.percentile(times, 99)), {"target": 0.005})
        show("cancelling the long jobs", cancel, {"target": 0.1})


def kilobytes(process: Path, field: str) -> float:
    return float((process / "status").read_text().split(f"{field}:")[1].split()[0]) * 1.024


def cpu_seconds(process: Path) -> float:
    return sum(int(path.read_text().split()[0]) for path in process.glob("task/*/schedstat")) / 1e9


def footprint_rows(directory: Path) -> None:
    with daemon(directory, gpu=False) as process, ExitStack() as stack:
        time.sleep(0.2)
        before = cpu_seconds(process)
        time.sleep(1)
        show("an idle daemon's CPU, in a second", cpu_seconds(process) - before, {})
        idle = kilobytes(process, "VmRSS")
        show("an idle daemon's memory", idle / 1000, {"target": 30}, "MB")
        clients = [stack.enter_context(ppclient.connect()) for _ in range(100)]
        show("an idle client's memory", (kilobytes(process, "VmRSS") - idle) / 100, {"target": 262}, "kB")

        # The first scan loads the kernel, and the fill makes the array resident.
        x = clients[0].zeros(1 << 26, "f32")
        clients[0].inclusive_scan(x[:8], x[:8])
        clients[0].fill(x, 1)
        (process / "clear_refs").write_text("5")
        before = kilobytes(process, "VmHWM")
        clients[0].inclusive_scan(x, x)
        show(
            "scratch for a scan of 2^26", kilobytes(process, "VmHWM") - before, {"target": 2**28 / 1e5}, "kB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    device = parser.parse_args().device
    with tempfile.TemporaryDirectory(prefix="ppd-bench-") as name:
        directory = Path(name)
        directory.chmod(0o711)  # the other user connects too
        os.environ["PPD_SOCKET"] = str(directory / "socket")
        process_rows(directory, device)
        if device == "cpu":
            footprint_rows(directory)


if __name__ == "__main__":
    main()
