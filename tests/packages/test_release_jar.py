"""The jar's native libraries stand alone, on both processors and on an old glibc."""

import platform
import re
import zipfile
from pathlib import Path

import pytest
from package_checks import assert_needs_only_glibc, run

from scripts.locations import CACHE

both_processors = pytest.mark.parametrize("arch", ["x86_64", "aarch64"])


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jar")
    with zipfile.ZipFile(dist("*.jar")) as jar:
        jar.extractall(folder)
    return folder


@pytest.fixture
def library(unpacked, arch):
    return unpacked / f"native/linux-{arch}/libfaro_jni.so"


@both_processors
def test_needs_only_glibc_2_28(library):
    assert_needs_only_glibc(library)
    versions = re.findall(r"Name: (\S+)", run("readelf", "--version-info", library))
    assert versions
    assert all(re.fullmatch(r"GLIBC_2\.\d+(\.\d+)?", version) for version in versions)
    assert max(int(version.split(".")[1]) for version in versions) <= 28


@both_processors
def test_exports_only_jni_entry_points(library):
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert "JNI_OnLoad" in symbols
    assert [name for name in symbols if not name.startswith(("JNI_On", "Java_"))] == []


@both_processors
def test_loads_on_glibc_2_28(library, arch, tmp_path):
    tools = CACHE / "cross" / arch / "conda"
    sysroot = tools / f"{arch}-conda-linux-gnu/sysroot"
    compiler = "cc" if arch == platform.machine() else tools / f"bin/{arch}-conda-linux-gnu-gcc"
    source = Path(__file__).with_name("load_library.c")
    run(compiler, f"--sysroot={sysroot}", source, "-ldl", "-o", tmp_path / "load")

    old_glibc = [sysroot / "lib64/ld-2.28.so", "--library-path", sysroot / "lib64"]
    assert run(f"qemu-{arch}", *old_glibc, tmp_path / "load", library) == "2.28\n"


def test_holds_the_licences_of_what_is_linked_in(unpacked):
    licences = {path.stem for path in unpacked.glob("META-INF/licenses/*")}
    assert {"faro", "liblz4", "libzstd", "libxxhash", "libdeflate"} <= licences


def test_is_a_maven_artifact(dist, unpacked):
    (properties,) = unpacked.glob("META-INF/maven/*/faro-spark/pom.properties")
    version = dist("*.deb").name.split("_")[1]
    assert f"version={version}" in properties.read_text().splitlines()
    assert properties.with_name("pom.xml").read_bytes() == dist("*.pom").read_bytes()
