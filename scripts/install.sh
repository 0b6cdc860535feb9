#!/usr/bin/env bash
# Installs what each named group lacks, and nothing else. Usage: install.sh GROUP...
# Debian packages need root or sudo; the rest goes into $FARO_VENV and $FARO_CACHE.
source "$(dirname "$0")/common.sh"

# require PROGRAM NAME VERSION: for the toolchains that are newer than Debian's.
require() {
    local path needs="Faro needs $2 $3 or later"
    path=$(command -v "$1") || fail "$needs, and there is no '$1' on the PATH."
    [[ $("$path" --version) =~ \ ([0-9]+(\.[0-9]+)*)([^0-9.]|$) ]] || fail "$needs, and $path gives no version."
    printf '%s\n' "$3" "${BASH_REMATCH[1]}" | sort --version-sort --check=quiet ||
        fail "$needs, and $path is ${BASH_REMATCH[1]}."
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

debian() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: assuming that you have the equivalents of $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local install=(apt-get install --yes --no-install-recommends "${missing[@]}")
    local advice=("Some packages are missing. Run this as root, then try again:"
        "" "    apt-get update && ${install[*]}" "")
    if (($(id -u) != 0)); then
        command -v sudo >/dev/null || fail "${advice[@]}"
        sudo=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq || fail "${advice[@]}"
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -qq >/dev/null
}

# python_group NAME: one of the dependency groups in pyproject.toml.
python_group() {
    local stamp=$FARO_VENV/faro-$1.stamp
    cmp -s "$FARO_ROOT/pyproject.toml" "$stamp" && return
    if [[ ! -x $FARO_VENV/bin/pip ]]; then
        local version
        version=$(<"$FARO_ROOT/.python-version")
        require "python$version" Python "$version"
        "python$version" -m venv "$FARO_VENV"
    fi
    echo "Installing the Python packages for '$1' into $FARO_VENV" >&2
    "$FARO_VENV/bin/pip" install --quiet --group "$FARO_ROOT/pyproject.toml:$1"
    cp "$FARO_ROOT/pyproject.toml" "$stamp"
}

install_group() {
    case $1 in
    c)
        require "${CC:-cc}" GCC 16
        require cmake CMake 4.4
        debian ninja-build "${FARO_LIBRARIES[@]}"
        ;;
    java)
        require javac JDK 25
        require mvn Maven 3.10
        ;;
    test)
        debian git man-db pkgconf
        python_group test
        ;;
    lint)
        debian git clang-format-22 clang-tidy-22 shellcheck
        python_group lint
        ;;
    bench)
        debian time
        if command -v micromamba >/dev/null; then # Otherwise the benchmark goes without this peer.
            cached "$FARO_CACHE/tools/qsv" conda_install qsv
        fi
        python_group bench
        ;;
    fuzz) debian clang-22 libclang-rt-22-dev ;;
    cross) "$FARO_ROOT/scripts/cross-tools.sh" x86_64 aarch64 ;;
    qemu) debian qemu-user ;;
    dist)
        debian dpkg-dev file
        python_group dist
        ;;
    jdk17) [[ -v FARO_JAVA17_HOME ]] || debian openjdk-17-jdk-headless ;;
    pip) python_group pip ;;
    *) fail "install.sh: there is no group '$1'." ;;
    esac
}

for group; do
    install_group "$group"
done
