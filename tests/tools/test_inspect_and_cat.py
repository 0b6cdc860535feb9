import os
import uuid
from compression import zstd

import pytest
from shuffle_files import (
    flip_byte,
    new_blockmgr,
    place,
    report,
    run,
    sample_streams,
    uncommitted,
    with_lengths,
    write_map,
)


@pytest.fixture
def executor(tmp_path):
    return [new_blockmgr(tmp_path / "usercache/u/appcache/application_1")]


def test_inspect_counts_space_and_shows_skew(faro, tmp_path, executor):
    for map_id in range(3):
        streams = [b"x" * size for size in (100, 0, 110, 90_000, 120)]
        write_map(executor, 7, map_id, streams, compress=False)
    write_map(executor, 8, 0, [b"y" * 50_000])
    place(executor, "rdd_1_0").write_bytes(b"12345")
    place(executor, "notes").write_bytes(b"1")
    temp = place(executor, f"temp_shuffle_{uuid.uuid4()}")
    temp.write_bytes(b"123")
    os.utime(temp, (0, temp.stat().st_mtime - 7300))
    uncommitted(place(executor, "shuffle_7_3_0.data")).write_bytes(b"12")

    result = report(faro, "inspect", tmp_path)
    assert result["bytes"] == sum(path.stat().st_size for path in executor[0].glob("*/*"))
    small = {"rdd": 5, "other": 1, "temp_shuffle": 3, "uncommitted": 2}
    assert {kind: result["kinds"][kind]["bytes"] for kind in small} == small
    skewed, packed = result["shuffles"]
    assert skewed["partition_bytes"] == [300, 0, 330, 270_000, 360]
    assert (skewed["format"], skewed["checksum"], skewed["maps"]) == ("none", "CRC32", 3)
    assert (packed["format"], packed["sample_decoded_bytes"]) == ("zstd", 50_000)
    assert sorted(file["age_seconds"] // 3600 for file in result["temp_files"]) == [0, 2]

    lines = [
        " ".join(x.split()) for x in run(faro, "inspect", tmp_path).stdout.decode().split("\n")
    ]
    assert f"partition 3 263.7 KiB 818.2 {'#' * 40}" in lines
    assert f"from 256 B 3 {'#' * 40}" in lines
    assert f"3 B 2 h old {temp}" in lines


def test_inspect_leaves_out_a_damaged_map(faro, tmp_path, executor):
    write_map(executor, 0, 0, [b"abc"], compress=False)
    write_map(executor, 0, 1, [b"abc"]).index.write_bytes(b"short")
    (shuffle,) = report(faro, "inspect", tmp_path)["shuffles"]
    assert (shuffle["unreadable_maps"], shuffle["partition_bytes"]) == (1, [3])


@pytest.mark.parametrize("tool", ["inspect", "verify", "clean"])
def test_file_names_stay_text(faro, tmp_path, tool):
    root = tmp_path / os.fsdecode(b'a\x1b[31m\n"\xff\xc3\xa9')
    directories = [new_blockmgr(root)]
    flip_byte(write_map(directories, 0, 0, [b"abc"]).data, 0)
    place(directories, f"temp_local_{uuid.uuid4()}").touch()
    code = int(tool == "verify")
    assert 'a\\x1b[31m\\x0a"\\xffé/' in run(faro, tool, tmp_path, code=code).stdout.decode()
    assert repr('a\x1b[31m\n"\\xffé/')[1:-1] in repr(report(faro, tool, tmp_path, code=code))


def records(result):
    return [(r["partition"], bytes.fromhex(r["hex"])) for r in result["records"]]


def test_cat_prints_a_block_a_range_or_a_file(faro, tmp_path, executor):
    streams = [with_lengths(block) for block in ([b"a\n", b""], [], [b"\xff" * 200_000])]
    files = write_map(executor, 2, 5, streams)
    assert run(faro, "cat", tmp_path, "shuffle_2_5_0").stdout == b"0\t2\t610a\ta.\n0\t0\t\t\n"
    assert records(report(faro, "cat", "shuffle_2_5_1", tmp_path)) == []
    assert records(report(faro, "cat", tmp_path, "shuffle_2_5_1_3")) == [(2, b"\xff" * 200_000)]
    assert run(faro, "cat", files.data, "--raw").stdout == b"".join(streams)


def test_cat_gives_pieces_of_a_stream_without_lengths(faro, tmp_path, executor):
    streams = [with_lengths([b"whole"]), b"\0\0\0\x09ends", b"early"]
    write_map(executor, 0, 0, streams)
    result = report(faro, "cat", tmp_path, "shuffle_0_0_0.data")
    assert not result["length_prefixed"]
    assert records(result) == list(enumerate(streams))
    assert b"no lengths" in run(faro, "cat", tmp_path, "shuffle_0_0_2").stderr


def test_cat_decodes_a_stored_block(faro, tmp_path, executor):
    place(executor, "rdd_3_1").write_bytes(zstd.compress(b"cached" * 50_000))
    assert run(faro, "cat", tmp_path, "rdd_3_1", "--raw").stdout == b"cached" * 50_000


def test_cat_says_why_it_prints_nothing(faro, tmp_path, executor):
    files = write_map(executor, 0, 0, sample_streams())
    flip_byte(files.data, -1)
    for block, code, cause in [
        ("shuffle_0_0_0_6", 1, "partition 5"),
        ("shuffle_0_0_6", 1, "has 6 partitions"),
        ("shuffle_0_1_0", 1, "there is no shuffle_0_1_0"),
        ("shuffle-0", 2, "not the name of a block"),
    ]:
        result = run(faro, "cat", tmp_path, block, code=code)
        assert (result.stdout, cause in result.stderr.decode()) == (b"", True)
    write_map([new_blockmgr(tmp_path)], 0, 0, sample_streams())
    assert b"one executor" in run(faro, "cat", tmp_path, "shuffle_0_0_0", code=1).stderr
