"""scripts/install.sh, on a PATH where every program that could change the system is a stand-in."""

import shutil
import subprocess

import pytest

from scripts.locations import ROOT

ADVICE = "apt-get update && apt-get install --yes --no-install-recommends liblz4-dev\n"
READY = {
    "id": "echo 1000",
    "cc": "echo 'x86_64-linux-gnu-gcc (Debian 16.1.0-2) 16.1.0'",
    "cmake": "echo 'cmake version 4.10.0'",
    "javac": "echo 'javac 25'",
    "mvn": "echo 'Apache Maven 3.10.3 (0123abc)'",
    "dpkg-query": "echo installed",
    "sudo": 'echo -n "sudo " >> calls; "$@"',
    "apt-get": 'echo "apt-get $*" >> calls',
}
LACKS_LZ4 = {"dpkg-query": "[[ $3 != liblz4-dev ]] && echo installed"}


@pytest.fixture
def install(tmp_path):
    """Gives the exit code, the messages and the calls to sudo and apt-get."""

    def run(changes):
        for name in ("bash", "dirname", "env", "sort"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in (READY | changes).items():
            if body:
                (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
                (tmp_path / name).chmod(0o755)
        (tmp_path / "calls").touch()
        command = [ROOT / "scripts/install.sh", "c", "java"]
        environment = {"PATH": tmp_path, "HOME": tmp_path}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.returncode, done.stderr, (tmp_path / "calls").read_text().splitlines()

    return run


def test_does_nothing_when_nothing_is_missing(install):
    assert install({}) == (0, "", [])


@pytest.mark.parametrize(("user", "prefix"), [(1000, "sudo "), (0, "")])
def test_installs_only_what_is_missing(install, user, prefix):
    status, _, calls = install(LACKS_LZ4 | {"id": f"echo {user}"})
    assert status == 0
    assert calls == [
        f"{prefix}apt-get update -qq",
        f"{prefix}apt-get install --yes --no-install-recommends liblz4-dev -qq",
    ]


@pytest.mark.parametrize("sudo", [None, "exit 1"], ids=["no sudo", "sudo refuses"])
def test_says_what_root_must_run(install, sudo):
    status, message, calls = install(LACKS_LZ4 | {"sudo": sudo})
    assert (status, calls) == (1, [])
    assert ADVICE in message


@pytest.mark.parametrize(
    ("program", "prints", "needs", "found"),
    [
        ("cc", "cc (Debian 12.2.0-14) 12.2.0", "GCC 16", "is 12.2.0."),
        ("cmake", "cmake version 3.25.1", "CMake 4.4", "is 3.25.1."),
        ("javac", "javac 17.0.16", "JDK 25", "is 17.0.16."),
        ("mvn", "Apache Maven 3.8.7", "Maven 3.10", "is 3.8.7."),
        ("mvn", None, "Maven 3.10", "no 'mvn' on the PATH."),
    ],
)
def test_names_a_toolchain_that_is_old_or_absent(install, program, prints, needs, found):
    status, message, _ = install({program: prints and f"echo '{prints}'"})
    assert status == 1
    assert message.startswith(f"Faro needs {needs} or later")
    assert message.endswith(f"{found}\n")
