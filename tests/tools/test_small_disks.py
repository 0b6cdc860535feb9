"""The command on real tmpfs mounts that are small, full or read-only."""

import random
import subprocess
from pathlib import Path

import pytest

MOUNTS = {
    "roomy": "size=128m",
    "small": "size=1m",
    "tiny": "size=256k",
    "full": "size=64k",
    "no_inodes": "size=64m,nr_inodes=2",
    "read_only": "ro",
}
JOBS = {
    "partition": ["partition", "--key", "key", "--partitions", "20"],
    "sort": ["sort", "--key", "key"],
    "aggregate": ["aggregate", "--key", "key", "--count"],
}


class Disks:
    """A private mount namespace, which lasts as long as the process that holds it."""

    def __init__(self, folder, pid):
        self.folder = folder
        self.pid = pid

    def seen_from_outside(self, name):
        return Path(f"/proc/{self.pid}/root{self.folder / name}")

    def run(self, *command):
        enter = ["nsenter", f"--target={self.pid}", "--user", "--mount", "--preserve-credentials"]
        return subprocess.run([*enter, *command], capture_output=True, text=True, check=False)

    def leftovers(self):
        paths = (path for name in MOUNTS for path in self.seen_from_outside(name).iterdir())
        return [path for path in paths if path.name != "ballast"]


@pytest.fixture(scope="module")
def disks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disks").resolve()
    mounts = [f"mkdir {name}; mount -t tmpfs -o {how} tmpfs {name}" for name, how in MOUNTS.items()]
    script = "; ".join([*mounts, "head -c 64k /dev/zero > full/ballast", "echo ready", "cat"])
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip("this system does not allow a private mount namespace")
        yield Disks(folder, holder.pid)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Return a table whose spills cannot be compressed to fit the small disks."""
    generator = random.Random(1)
    path = tmp_path_factory.mktemp("table") / "table.csv"
    rows = (f"k{generator.randbytes(40).hex()},{i}\n" for i in range(200_000))
    path.write_text("key,value\n" + "".join(rows))
    return path


@pytest.fixture(params=JOBS)
def job(request, faro, disks, table):
    def run(output, *roots, options=()):
        temp_dirs = [f"--temp-dir={disks.folder / root}" for root in roots]
        budget = ["--memory=8M", "--threads=2", *options]
        return disks.run(faro, *JOBS[request.param], table, *budget, *temp_dirs, "--output", output)

    return run


def contents(output):
    files = sorted(output.iterdir()) if output.is_dir() else [output]
    return [file.read_bytes() for file in files]


def test_a_job_finishes_on_the_disks_that_work(job, disks, tmp_path):
    assert job(tmp_path / "expected", "roomy").returncode == 0
    warnings = ""
    for bad in (["full"], ["small", "tiny"], ["no_inodes", "read_only", "full"]):
        output = tmp_path / bad[0]
        result = job(output, *bad * 16, "roomy")  # A file's first root is chosen at random.
        warnings += result.stderr
        assert result.returncode == 0, result.stderr
        assert contents(output) == contents(tmp_path / "expected")
        assert disks.leftovers() == []
    assert "Setting aside local directory" in warnings


@pytest.mark.parametrize(
    ("roots", "options", "code", "cause"),
    [
        (["full"], [], 1, "No space left on device"),
        (["small", "full"], [], 1, "all 2 local directories failed"),
        (["no_inodes"], [], 1, "No space left on device"),
        (["read_only"], [], 53, "Read-only file system"),
        (["roomy"], ["--disk-limit=1M"], 1, "disk limit of 1048576 bytes"),
    ],
)
def test_a_job_without_room_says_why_and_leaves_nothing(
    job, disks, tmp_path, roots, options, code, cause
):
    result = job(tmp_path / "output", *roots, options=options)
    assert (result.returncode, cause in result.stderr) == (code, True), result.stderr
    assert options or str(disks.folder / roots[0]) in result.stderr
    assert (list(tmp_path.iterdir()), disks.leftovers()) == ([], [])


def test_the_limit_is_met_before_a_disk_of_that_size_fills(job, disks, tmp_path):
    result = job(tmp_path / "output", "small", options=["--disk-limit=900K"])
    assert "disk limit" in result.stderr
    assert "No space" not in result.stderr


def test_output_that_does_not_fit_does_not_appear(job, disks):
    result = job(disks.folder / "small/output", "roomy")
    assert (result.returncode, "No space left on device" in result.stderr) == (1, True)
    assert disks.leftovers() == []
