"""`cmake --install`, the archive, the .deb and FetchContent."""

import os
import re
import shutil
from pathlib import Path

import pytest
from package_checks import (
    CONSUMER,
    CONSUMER_OUTPUT,
    assert_command_works,
    assert_consumer_works,
    needed_libraries,
    run,
)

from scripts.locations import ROOT


@pytest.fixture(scope="module", params=["cmake --install", "archive", "deb"])
def prefix(request, build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    match request.param:
        case "cmake --install":
            run("cmake", "--install", build_dir, "--prefix", folder)
            return folder
        case "archive":
            shutil.unpack_archive(request.getfixturevalue("dist")("*.tar.gz"), folder)
        case "deb":
            run("dpkg-deb", "--extract", request.getfixturevalue("dist")("*.deb"), folder)
    (only_folder,) = folder.iterdir()
    return only_folder


def test_the_command_runs(prefix, tmp_path):
    assert_command_works(prefix / "bin/faro", tmp_path)


def test_the_man_page_describes_the_commands(prefix):
    (page,) = prefix.glob("share/man/man1/faro.1*")
    text = run("man", "--local-file", page, env=os.environ | {"MANWIDTH": "200"})
    assert all(word in text for word in ("partition", "--memory", "serve"))


def test_the_manual_the_jar_the_unit_and_the_licences_are_there(prefix):
    assert (prefix / "share/doc/faro/docs/spark.md").is_file()
    assert (prefix / "lib/systemd/system/faro.service").is_file()
    assert (prefix / "share/faro/faro-spark.jar").is_file()
    licences = {path.stem for path in prefix.glob("share/doc/faro/licenses/*")}
    assert {"faro", "libzstd", "libsnappy", "libmd", "libsqlite3"} <= licences


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package(prefix, language, tmp_path):
    assert_consumer_works(tmp_path, language, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_pkg_config(prefix, static, tmp_path):
    (pc_file,) = prefix.rglob("faro.pc")
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, pc_file).split()
    flags = ["-l:libfaro.a" if static and flag == "-lfaro" else flag for flag in flags]
    run("cc", CONSUMER / "shuffle.c", *flags, "-o", tmp_path / "shuffle")

    environment = {} if static else {"LD_LIBRARY_PATH": pc_file.parent.parent}
    assert run(tmp_path / "shuffle", cwd=tmp_path, env=environment) == CONSUMER_OUTPUT


def test_the_deb_depends_on_what_the_library_needs(dist, tmp_path):
    run("dpkg-deb", "--extract", dist("*.deb"), tmp_path)
    depends = re.findall(
        r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", dist("*.deb"), "Depends")
    )
    provided = {Path(path).name for path in run("dpkg", "--listfiles", *depends).split()}
    (library,) = tmp_path.rglob("libfaro.so")
    assert set(needed_libraries(library)) <= provided


def test_the_archive_does_not_name_the_checkout(dist, tmp_path):
    shutil.unpack_archive(dist("*.tar.gz"), tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if bytes(ROOT) + b"/" in path.read_bytes()] == []


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_fetch_content(git_url, language, tmp_path):
    assert_consumer_works(tmp_path, language, f"-DFARO_URL={git_url}")
