"""CTest puts the build's programs on PATH, its library on LD_LIBRARY_PATH and the package on PYTHONPATH."""

import subprocess
import time

import pytest

import ppclient


@pytest.fixture(scope="session")
def socket(tmp_path_factory):
    path = tmp_path_factory.mktemp("ppd") / "ppd.sock"
    with subprocess.Popen(["ppd", "--socket", path]) as daemon:
        while subprocess.run(["ppctl", "--socket", path, "status"], capture_output=True).returncode != 0:
            assert daemon.poll() is None
            time.sleep(0.02)
        yield path
        daemon.terminate()


@pytest.fixture
def client(socket):
    with ppclient.connect(socket) as client:
        yield client
