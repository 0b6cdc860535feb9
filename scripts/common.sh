# shellcheck shell=bash
# Sourced by the other scripts: where things live, and how to fill the cache.
set -euo pipefail

FARO_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export FARO_CACHE=${FARO_CACHE:-$HOME/.cache/faro}
export FARO_VENV=${FARO_VENV:-$FARO_ROOT/.venv}

# Debian's packages of the libraries that Faro and its C tests link.
# shellcheck disable=SC2034
FARO_LIBRARIES=(liblz4-dev libzstd-dev libsnappy-dev liblzf-dev libxxhash-dev libdeflate-dev
    zlib1g-dev libmd-dev libsqlite3-dev libjson-c-dev uthash-dev libcmocka-dev)

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# conda_install PACKAGE... DIR: installs programs from conda-forge into the empty folder DIR.
conda_install() {
    command -v micromamba >/dev/null || fail "This needs micromamba on the PATH, to fetch: ${*:1:$#-1}"
    echo "Downloading ${*:1:$#-1}"
    rmdir "${!#}" # micromamba insists on making the folder.
    micromamba create --quiet --yes --channel conda-forge --prefix "${!#}" "${@:1:$#-1}"
}

# cached DIR COMMAND...: unless DIR exists, runs COMMAND with an empty folder as its last argument,
# and then makes DIR a link to that folder, as conda's programs break if they are moved. Callers
# that race wait for the first, and an interrupted one leaves no DIR behind.
cached() {
    local dir=$1 files
    shift
    [[ -d $dir ]] && return
    files=$(dirname "$dir")/.$(basename "$dir")
    mkdir -p "$(dirname "$dir")"
    (
        flock 9
        [[ -d $dir ]] && exit
        rm -rf "$files"
        mkdir "$files"
        "$@" "$files" >&2
        ln --symbolic --force "$(basename "$files")" "$dir"
    ) 9>"$files.lock"
}
