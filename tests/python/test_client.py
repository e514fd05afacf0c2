import asyncio
import doctest
import multiprocessing
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import ppclient

ROOT = Path(__file__).parents[2]
SAXPY = (ROOT / "examples/saxpy.pp").read_text()
ENDLESS = "kernel spin(index i, long x[]) { while (x[i] >= 0) x[i] ^= 1; }"


def test_the_manual(socket, monkeypatch):
    monkeypatch.setenv("PPD_SOCKET", str(socket))
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "manual", None, 0))
    assert outcome.attempted > 10 and outcome.failed == 0


@pytest.mark.skipif(Path("/run/ppd/ppd.sock").exists(), reason="this machine has a system daemon")
def test_a_private_daemon_serves_jobs_but_no_names(monkeypatch, tmp_path):
    monkeypatch.delenv("PPD_SOCKET", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    assert ppclient.connect().sum(np.arange(101)) == 5050
    with pytest.raises(ppclient.DisconnectedError, match="lasting daemon"):
        ppclient.connect().zeros(1).publish("x")
    with pytest.raises(ConnectionError, match="absent"):
        ppclient.connect(tmp_path / "absent")


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_numpy_arguments_are_updated(client, device):
    if device == "gpu" and not client.gpus():
        pytest.skip("there is no GPU")
    y = np.ones(6, np.float32)
    assert client.compile(SAXPY).saxpy.on(device)(y=y[::2], a=2, x=[1, 2, 3]) == 83
    assert y.tolist() == [3, 1, 5, 1, 7, 1]


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", ">f8", "c8", [("a", "i1"), ("p", "f8", (2, 3))]])
def test_arrays_keep_their_elements(client, dtype):
    x = np.arange(12).reshape(3, 4).astype(dtype).T
    array = client.array(x)
    assert (array.numpy() == x.astype(array.dtype)).all()
    assert (array[1:3].numpy() == x[1:3].astype(array.dtype)).all()
    assert array[2:2].numpy().shape == (0, 3)


def test_vectors_and_structs(client):
    program = client.compile("""
        struct ball { char kind; float3 at; };
        graph move(const float3 by[], ball start, float3 more, out ball end) {
            end = start;
            end.at += by[1] + more;
        }""")
    end = program.move(np.eye(3, dtype=np.float32), (7, [1, 2, 3]), [0, 0, 0.5])
    assert end["kind"] == 7 and end["at"].tolist() == [1, 3, 3.5]


def test_outputs_are_made(client):
    assert client["inclusive_scan<max>"]([1, 3, 2]).tolist() == [1, 3, 3]
    kept = client.compact(client.array([5, 6, 7]), [True, False, True])
    assert kept.n == 2 and kept.y.numpy().tolist() == [5, 7]
    scan = client.inclusive_scan.prepare([1, 1])
    first, second = scan.submit(), scan.submit(x=[2, 2, 2])
    assert (first.result().tolist(), second.result().tolist()) == ([1, 2], [2, 4, 6])


def test_views_share_memory_and_hold_off_jobs(client):
    x = client.zeros(4, "i64")
    np.from_dlpack(x)
    view = x.view(write=True)
    view[:] = 2
    with pytest.raises(ppclient.Error, match="mapp"):
        client.sum(x)
    del view
    assert client.sum(x) == 8
    view = np.asarray(x)
    assert np.shares_memory(view, x.view()) and not view.flags.writeable
    client.close()
    assert view.tolist() == [2] * 4
    with pytest.raises(ppclient.DisconnectedError):
        x.view()


def test_errors_name_the_cause(client):
    with pytest.raises(ppclient.CompileError, match=r"bad\.pp:1:\d+"):
        client.compile("kernel k(index i, int y[]) { y[i] = z; }", "bad.pp")
    saxpy = client.compile(SAXPY).saxpy
    with pytest.raises(ppclient.FaultError, match="index 2"):
        saxpy(np.zeros(3, np.float32), 1, [1, 2])
    with pytest.raises(ppclient.Error, match="f64"):
        saxpy(np.zeros(3), 1, [1, 2, 3])
    with pytest.raises(TypeError, match="no parameter is called 'b'"):
        saxpy(b=1)
    with pytest.raises(TypeError, match="y is written"):
        saxpy([1], 1, [1])
    with pytest.raises(ValueError, match="without loss"):
        client.array([300], "u8")


def test_interrupt_cancels_and_other_threads_run_meanwhile(client):
    job = client.compile(ENDLESS).spin.submit(client.zeros(1, "i64"))
    with pytest.raises(TimeoutError):
        job.result(0.01)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        job.result()
    with pytest.raises(ppclient.CancelledError):
        job.result()
    assert job.done()


def test_kernels_print_even_when_they_fail(client, capsys):
    kernel = client.compile('kernel k(index i, int n) { printf("%d\\n", n); assert(n > 0); }').k.over(1)
    kernel(7)
    with pytest.raises(ppclient.FaultError):
        kernel(-7)
    assert capsys.readouterr().out == "7\n-7\n"


def test_options_of_an_entry(client):
    x = np.zeros(4, np.int64)
    client.compile("kernel k(index i, long x[]) { x[i] = i; }").k.over(range(1, 3))(x)
    assert x.tolist() == [0, 1, 2, 0]
    assert client.sum.typed(result=np.float32)(x).dtype == np.float32
    with pytest.raises(ppclient.Error, match="deadline"):
        client.compile(ENDLESS).spin.scheduled(priority=1, deadline=0.1)(x)


def test_jobs_can_be_awaited(client):
    async def main():
        endless = client.compile(ENDLESS).spin.submit(client.zeros(1, "i64"))
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(endless, 0.05)
        with pytest.raises(ppclient.CancelledError):
            await endless
        return await asyncio.gather(*(client.sum.submit(np.arange(n)) for n in (3, 4, 5)))

    assert asyncio.run(main()) == [3, 6, 10]


def sum_rows(socket, lo):
    client = ppclient.connect(socket)
    return client.sum(client.open("rows")[lo : lo + 5])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pools_share_a_named_array(client, socket, method):
    client.array(np.arange(10)).publish("rows")
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap(sum_rows, [(socket, 0), (socket, 5)]) == [10, 35]
        client.unpublish("rows")
        with pytest.raises(ppclient.Error, match="rows"):
            pool.apply(sum_rows, (socket, 0))
