"""What users install, tried outside the checkout. Needs a finished ./build, and PyPI for the wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
NOBODY = 65534
PROGRAM = """
#include <ppgraph.h>
#include <stdio.h>
int main(void) {
    const char *command[] = {"ppd", "--no-gpu", NULL};
    int32_t values[] = {1, 2, 3}, total;
    pp_client *client;
    pp_array *x;
    if (pp_connect_private(command, &client) || pp_array_from(client, PP_I32, 3, values, &x) ||
        pp_reduce(x, "+", PP_I32, &total))
        return puts(pp_error()), 1;
    pp_disconnect(client);
    printf("%d\\n", total);
}
"""


def run(command, directory):
    return subprocess.check_output(["bash", "-euc", command], cwd=directory, text=True).strip()


def run_as_user(command, directory, prefix):
    """Runs in a bare environment, and not as root."""
    variables = {"HOME": directory, "XDG_RUNTIME_DIR": directory, "PATH": f"{prefix}/bin:/usr/bin:/bin"}
    user = NOBODY if os.geteuid() == 0 else None
    output = subprocess.check_output(["bash", "-euc", command], cwd=directory, env=variables, user=user)
    return output.decode().strip()


@pytest.fixture(scope="module")
def home():
    directory = Path(tempfile.mkdtemp())
    directory.chmod(0o777)
    yield directory
    shutil.rmtree(directory)


@pytest.fixture(scope="module")
def prefix(home):
    """The .deb, unpacked."""
    run(f"cpack --config '{BUILD}/CPackConfig.cmake' && dpkg-deb --extract ppd_*.deb root", home)
    return home / "root/usr"


def test_the_deb_runs_a_job(home, prefix):
    assert run_as_user("ppctl reduce sum [1,2,3]", home, prefix) == "6"
    assert "libuv1" in run("dpkg-deb --field ppd_*.deb Depends", home)
    assert (prefix / "lib/systemd/system/ppd.socket").exists()


def test_the_library_exports_only_its_own_names(prefix):
    symbols = run("nm -D --defined-only --format=just-symbols lib/libppclient.so", prefix).split()
    assert {symbol for symbol in symbols if not symbol.startswith("pp_")} == {"PPCLIENT_0"}
    assert run("readelf -d lib/libppclient.so | grep -c -e cuda -e libuv -e glib || true", prefix) == "0"


def test_completion_knows_verbs_and_options(home, prefix):
    source = f"source {prefix}/share/bash-completion/completions/ppctl"
    complete = 'COMP_WORDS=(ppctl scan); COMP_CWORD={}; _ppctl ppctl {} ppctl; echo "${{COMPREPLY[@]}}"'
    assert run_as_user(f"{source}; {complete.format(1, 'r')}", home, prefix) == "run reduce rm"
    assert run_as_user(f"{source}; {complete.format(2, '--ex')}", home, prefix) == "--exclusive"


def test_pkg_config(home, prefix):
    (home / "plain.c").write_text(PROGRAM)
    run(f"cc plain.c $(PKG_CONFIG_PATH={prefix}/lib/pkgconfig pkg-config --cflags --libs ppclient)", home)
    assert run_as_user(f"LD_LIBRARY_PATH={prefix}/lib ./a.out", home, prefix) == "6"


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_cmake_projects(home, prefix, way):
    project = home / way
    project.mkdir()
    for name in "main.c", "main.cpp":
        (project / name).write_text(PROGRAM)
    fetch = f"""include(FetchContent)
        FetchContent_Declare(ppd GIT_REPOSITORY "{ROOT.as_uri()}" GIT_TAG {run("git rev-parse HEAD", ROOT)})
        FetchContent_MakeAvailable(ppd)"""
    (project / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
        project(user C CXX)
        {fetch if way == "FetchContent" else "find_package(ppd 0.1 REQUIRED)"}
        link_libraries(ppd::ppclient)
        add_executable(in_c main.c)
        add_executable(in_cpp main.cpp)""")
    run(f"cmake -B . -G Ninja -DCMAKE_PREFIX_PATH={prefix} && ninja", project)
    assert run_as_user(f"{way}/in_c; {way}/in_cpp", home, prefix) == "6\n6"


def test_the_wheel_brings_its_programs(home):
    options = "--config-settings cmake.define.PPD_CUDA=OFF"
    run(f"{sys.executable} -m venv venv && venv/bin/pip install {options} 'git+{ROOT.as_uri()}'", home)
    job = "import numpy, ppclient; print(ppclient.connect().sum(numpy.arange(101)))"
    assert run_as_user(f"venv/bin/python -c '{job}'", home, "/nowhere") == "5050"
    assert run_as_user("venv/bin/ppctl reduce sum [1,2,3]", home, "/nowhere") == "6"
