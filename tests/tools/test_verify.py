import os
import struct
import threading

import pytest
from shuffle_files import (
    flip_byte,
    new_blockmgr,
    place,
    report,
    run,
    sample_streams,
    uncommitted,
    write_map,
)


@pytest.fixture
def executor(tmp_path):
    return [new_blockmgr(tmp_path / f"disk{i}") for i in range(3)]


def places(result):
    return [(f["shuffle_id"], f["map_id"], f["partition"]) for f in result["faults"]]


def test_sound_outputs_on_several_disks(faro, tmp_path, executor):
    for map_id in range(20):
        write_map(executor, 0, map_id, sample_streams(), compress=map_id % 2)
    write_map(executor, 1, 0, [b""] * 4)
    for threads in (1, 8):
        result = report(faro, "verify", tmp_path, *executor, "--threads", threads)
        assert (result["sound"], result["sound_maps"], result["blocks"]) == (True, 21, 100)
        assert result["decoded_bytes"] == 20 * sum(map(len, sample_streams()))
    assert run(faro, "verify", *executor).stdout.startswith(b"Sound: 21 map outputs, 100 blocks")


def test_each_fault_is_named(faro, tmp_path, executor):
    maps = [write_map(executor, 4, map_id, sample_streams()) for map_id in range(12)]
    flip_byte(maps[2].data, maps[2].offsets[0])
    flip_byte(maps[2].data, maps[2].offsets[4] + 9)
    flip_byte(maps[5].checksum, 3 * 8 + 7)
    os.truncate(maps[7].data, maps[7].offsets[3] + 1)
    maps[9].data.unlink()
    maps[11].index.unlink()
    result = report(faro, "verify", tmp_path, code=1)
    assert places(result) == [
        (4, 2, 0),
        (4, 2, 4),
        (4, 5, 3),
        (4, 7, 3),
        (4, 9, None),
        (4, 11, None),
    ]
    assert (result["sound_maps"], result["damaged_maps"]) == (7, 5)
    text = run(faro, "verify", tmp_path, code=1).stdout.decode()
    assert "shuffle 4, map 2, partition 4: " in text
    assert f"{maps[9].index} has no data file" in text


def test_every_changed_byte_and_every_cut_is_found(faro, tmp_path):
    """Each damaged copy is a map of its own, so that one run checks them all."""
    directories = [new_blockmgr(tmp_path)]
    streams = sample_streams(partitions=3)
    sizes = [path.stat().st_size for path in write_map(directories, 1, 0, streams)[:3]]
    damages = [(part, offset) for part, size in enumerate(sizes) for offset in range(size)]
    for map_id, (part, offset) in enumerate(damages):
        flip_byte(write_map(directories, 2, map_id, streams)[part], offset)
        os.truncate(write_map(directories, 3, map_id, streams)[part], offset)
    result = report(faro, "verify", tmp_path, code=1)
    assert (result["sound_maps"], result["damaged_maps"]) == (1, 2 * len(damages))


def test_without_checksums_blocks_must_still_decode(faro, tmp_path, executor):
    files = write_map(executor, 0, 0, sample_streams())
    files.checksum.unlink()
    assert report(faro, "verify", tmp_path)["maps_without_checksums"] == 1
    flip_byte(files.data, 0)
    assert places(report(faro, "verify", tmp_path, code=1)) == [(0, 0, 0)]


def test_a_forged_index_is_refused(faro, tmp_path, executor):
    write_map(executor, 0, 0, [b"x"]).index.write_bytes(struct.pack(">2q", 0, 2**62))
    os.truncate(write_map(executor, 0, 1, [b"x"]).index, 2**34)
    faults = report(faro, "verify", tmp_path, code=1)["faults"]
    assert str(2**62) in faults[0]["message"]
    assert "more than 16777216 partitions" in faults[1]["message"]


def test_applications_with_the_same_names_are_kept_apart(faro, tmp_path):
    for application in range(6):
        directories = [new_blockmgr(tmp_path / f"disk{i}") for i in range(1 + application % 3)]
        for map_id in range(8):
            streams = sample_streams(f"app{application}") if map_id != application else [b""] * 6
            for path in write_map(directories, 0, map_id, streams, compress=False)[:3]:
                if path.exists():
                    os.utime(path, (0, 1e9 + 60 * application))
    assert report(faro, "verify", tmp_path)["sound_maps"] == 48
    assert [s["maps"] for s in report(faro, "inspect", tmp_path)["shuffles"]] == [8] * 6


def test_half_finished_commits_are_not_damage(faro, tmp_path, executor):
    maps = [write_map(executor, 0, map_id, sample_streams()) for map_id in range(4)]
    maps[0].index.rename(uncommitted(maps[0].index))
    maps[1].data.rename(uncommitted(maps[1].data))
    maps[1].checksum.rename(uncommitted(maps[1].checksum))
    uncommitted(maps[2].data).write_bytes(b"a second attempt")
    uncommitted(place(executor, "shuffle_0_9_0.data")).write_bytes(b"half")
    result = report(faro, "verify", tmp_path)
    assert (result["sound_maps"], result["unfinished_maps"]) == (2, 2)

    flip_byte(maps[2].data, 5)
    assert places(report(faro, "verify", tmp_path, code=1)) == [(0, 2, 0)]


def test_a_busy_executor_is_sound(faro, tmp_path):
    live = [new_blockmgr(tmp_path / "live" / str(i)) for i in range(2)]
    template = write_map([new_blockmgr(tmp_path / "template")], 0, 0, sample_streams())[:3]
    done = threading.Event()

    def commit_and_delete():
        committed = []
        map_id = 0
        while not done.wait(0.001):
            map_id += 1
            paths = [place(live, path.name.replace("_0_0_", f"_0_{map_id}_")) for path in template]
            temps = [uncommitted(path) for path in paths]
            for temp, source in zip(temps, template, strict=True):
                temp.write_bytes(source.read_bytes())
            for part in (0, 2, 1) if map_id % 2 else (1, 0, 2):
                temps[part].rename(paths[part])
            committed.append(paths)
            for path in committed.pop(0) if len(committed) > 20 else ():
                path.unlink()

    writer = threading.Thread(target=commit_and_delete)
    writer.start()
    try:
        results = [report(faro, "verify", tmp_path / "live") for _ in range(25)]
    finally:
        done.set()
        writer.join()
    assert sum(result["sound_maps"] for result in results) > 0


def test_a_missing_directory_is_an_error(faro, tmp_path):
    assert b"No such file" in run(faro, "verify", tmp_path / "absent", code=1).stderr
    assert b"no finished map outputs" in run(faro, "verify", tmp_path).stdout


def test_a_file_stands_for_its_directory(faro, tmp_path):
    files = write_map([new_blockmgr(tmp_path)], 0, 0, sample_streams())
    flip_byte(files.data, 3)
    for path in (files.data, files.data.parent):
        assert report(faro, "verify", path, code=1)["damaged_maps"] == 1


def test_a_lack_of_permission_is_neither_damage_nor_silence(faro, tmp_path):
    unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    private = tmp_path / "private"
    files = write_map([new_blockmgr(private)], 0, 0, sample_streams())
    files.data.chmod(0)
    assert (
        b"Unreadable: 1 fault"
        in run(faro, "verify", tmp_path, code=1, launcher=unprivileged).stdout
    )
    private.chmod(0)
    for *arguments, code in [
        ("verify", 0),
        ("inspect", 0),
        ("clean", 0),
        ("cat", "shuffle_0_0_0", 1),
    ]:
        result = run(faro, *arguments, tmp_path, code=code, launcher=unprivileged)
        assert f"no permission to search {private}" in result.stderr.decode()
    private.chmod(0o700)
