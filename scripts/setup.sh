# shellcheck shell=bash
# What demo, test and .ci/run share. Sourcing it moves to the root of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian's and Ubuntu's names. msgpack's differs between releases.
build_packages=(gcc libc6-dev cmake ninja-build make pkg-config libglib2.0-dev libuv1-dev libnanomsg-dev
    'libmsgpack-c-dev | libmsgpack-dev' libjson-c-dev libcsv-dev libinih-dev libsystemd-dev)
test_packages=(g++ libcriterion-dev libmpfr-dev python3-numpy python3-pytest libopenmpi-dev openmpi-bin)
lint_packages=(git clang-format clang-tidy shellcheck python3-venv libtbb-dev dpkg-dev file)
export build_packages test_packages lint_packages

# The interpreter that the distribution's NumPy is for, whichever comes first on PATH.
export PYTHON=/usr/bin/python3

installed() {
    local name
    for name in ${1//|/}; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] && return
    done
    return 1
}

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*" >&2
        return
    fi
    for package; do installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get satisfy -qq --no-install-recommends "${missing[@]}"
}

# usage: build DIRECTORY [CMAKE OPTION...]
build() {
    local directory=$1
    shift
    [[ -f $directory/CMakeCache.txt ]] || set -- -G Ninja "$@"
    cmake -B "$directory" --log-level=WARNING "$@"
    cmake --build "$directory" --parallel "$(nproc)"
}
