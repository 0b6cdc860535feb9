import fcntl
import os
import subprocess
import uuid

import pytest
from shuffle_files import new_blockmgr, place, report, run


def filled(root, scratch=False):
    directory = new_blockmgr(root, scratch)
    place([directory], "rdd_0_0").write_bytes(b"12345")
    return directory


@pytest.fixture
def live(tmp_path):
    directory = filled(tmp_path, scratch=True)
    descriptor = os.open(directory, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    yield directory
    os.close(descriptor)


def states(result):
    return {item["path"]: (item["kind"], item["deleted"]) for item in result["leftovers"]}


def test_only_abandoned_directories_go_unasked(faro, tmp_path, live):
    dead = filled(tmp_path / "below", scratch=True)
    sparks = filled(tmp_path)
    temp = place([sparks], f"temp_shuffle_{uuid.uuid4()}")
    temp.touch()
    expected = {
        str(live): ("in-use", False),
        str(dead): ("abandoned", False),
        str(sparks): ("spark", False),
        str(temp): ("temp-file", False),
    }
    assert states(report(faro, "clean", tmp_path)) == expected
    assert dead.exists()
    expected[str(dead)] = ("abandoned", True)
    assert states(report(faro, "clean", tmp_path, live, "--delete")) == expected
    assert [path.exists() for path in (live, dead, sparks, temp)] == [True, False, True, True]

    run(faro, "clean", temp, "--delete")
    assert (temp.exists(), sparks.exists()) == (False, True)
    run(faro, "clean", tmp_path, f"{sparks}/", "--delete")
    assert (sparks.exists(), live.exists()) == (False, True)


def test_size_and_age_are_of_the_files(faro, tmp_path):
    directory = filled(tmp_path)
    now = directory.stat().st_mtime
    os.utime(directory, (0, now - 9 * 86_400))
    os.utime(place([directory], "rdd_0_0"), (0, now - 3.5 * 86_400))
    (item,) = report(faro, "clean", tmp_path)["leftovers"]
    assert (item["bytes"], item["age_seconds"] // 86_400) == (5, 3)
    assert f"5 B      3 d  {directory}" in run(faro, "clean", tmp_path).stdout.decode()


def test_staged_output_counts(faro, tmp_path):
    staged = filled(tmp_path, scratch=True) / "00/output/key=a"
    staged.mkdir(parents=True)
    (staged / "part-00000.csv").write_bytes(b"123")
    (item,) = report(faro, "clean", tmp_path)["leftovers"]
    assert (item["files"], item["bytes"]) == (2, 8)


def test_a_real_run_is_in_use_until_it_is_killed(faro, tmp_path):
    command = [faro, "sort", "-", "--key=key", "--memory=8M", "--temp-dir", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as job:
        job.stdin.write(b"key\n")
        while not any(tmp_path.glob("blockmgr-*/*/*")):
            job.stdin.write(b"a row that fills memory\n" * 20_000)
            job.stdin.flush()
        alive = states(report(faro, "clean", tmp_path, "--delete"))
        job.kill()
    assert list(alive.values()) == [("in-use", False)]
    dead = states(report(faro, "clean", tmp_path, "--delete"))
    assert list(dead.values()) == [("abandoned", True)]
    assert list(tmp_path.iterdir()) == []


def test_no_link_is_followed(faro, tmp_path):
    outside = filled(tmp_path / "outside", scratch=True)
    inside = filled(tmp_path / "inside", scratch=True)
    (inside / "ff").symlink_to(outside)
    (inside.parent / "parent").symlink_to(outside.parent)
    link = inside.parent / outside.name
    link.symlink_to(outside)
    assert list(states(report(faro, "clean", inside.parent, "--delete"))) == [str(inside)]
    for spelling in (link, f"{link}/"):
        assert b"symbolic link" in run(faro, "clean", spelling, "--delete", code=1).stderr
    assert place([outside], "rdd_0_0").exists()


@pytest.mark.parametrize("scratch", [False, True])
def test_a_directory_that_holds_a_store_is_not_deleted(faro, tmp_path, scratch):
    directory = filled(tmp_path, scratch=scratch)
    kept = directory / "faro-store/FORMAT"
    kept.parent.mkdir()
    kept.touch()
    run(faro, "clean", directory)
    refusal = run(faro, "clean", directory, "--delete", code=1)
    assert f"holds the persistent store {kept.parent}" in refusal.stderr.decode()
    assert kept.exists()


def test_a_store_and_other_files_are_refused(faro, tmp_path, live):
    store = tmp_path / "faro-store"
    store.mkdir()
    in_store = place([store], f"temp_local_{uuid.uuid4()}")
    in_live = place([live], f"temp_local_{uuid.uuid4()}")
    in_store.touch()
    in_live.touch()
    block = place([filled(tmp_path)], "rdd_0_0")
    dead = filled(tmp_path, scratch=True)
    for path in (store, in_store, in_live, block):
        assert str(path) in run(faro, "clean", dead, path, "--delete", code=1).stderr.decode()
    assert dead.exists()
    run(faro, "clean", tmp_path, "--delete")
    assert all(path.exists() for path in (in_store, in_live, block))
