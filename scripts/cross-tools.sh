#!/usr/bin/env bash
# Fetches what cmake/toolchains needs to build for each processor, without root.
# Usage: cross-tools.sh x86_64|aarch64...
#
# $FARO_CACHE/cross/ARCH/conda    glibc 2.28 and, for another processor than this one, a GCC
# $FARO_CACHE/cross/ARCH/debian   Debian's libraries for that processor, unpacked
source "$(dirname "$0")/common.sh"

declare -A debian_name=([x86_64]=amd64 [aarch64]=arm64)
declare -A conda_name=([x86_64]=linux-64 [aarch64]=linux-aarch64)

fetch_conda() {
    local packages=("sysroot_${conda_name[$arch]}=2.28")
    [[ $arch == "$(uname -m)" ]] || packages+=("gcc_impl_${conda_name[$arch]}")
    conda_install "${packages[@]}" "$1"
    # All that this file adds to GCC's own rules is an rpath into the download.
    rm -f "$1"/lib/gcc/*/*/specs
}

# A private package list keeps the other processor out of this machine's dpkg.
fetch_debian() {
    local state=$1/apt package
    local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state" -o "APT::Architecture=${debian_name[$arch]}"
        -o "APT::Architectures=${debian_name[$arch]}" -o "APT::Sandbox::User=$(id -un)")
    echo "Downloading Debian's libraries for $arch"
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status" # Nothing is installed. apt takes dpkg's lock beside this file.
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends \
        libc6-dev "${FARO_LIBRARIES[@]}"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -r "$state"
    echo "${FARO_LIBRARIES[*]}" >"$1/packages"
    # Absolute links would lead to this machine's libraries.
    find "$1" -name '*.so*' -lname '/*' -printf '%l %p\n' | while read -r target link; do
        ln --symbolic --force --relative "$1$target" "$link"
    done
}

for arch; do
    [[ -v debian_name[$arch] ]] || fail "cross-tools.sh: Faro builds for x86_64 and aarch64, not '$arch'."
    cached "$FARO_CACHE/cross/$arch/conda" fetch_conda
    debian=$FARO_CACHE/cross/$arch/debian
    cmp -s "$debian/packages" <<<"${FARO_LIBRARIES[*]}" || rm -rf "$debian"
    cached "$debian" fetch_debian
done
