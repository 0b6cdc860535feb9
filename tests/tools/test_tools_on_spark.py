"""The tools on directories that a running Spark wrote, with and without the plugin."""

import shutil
import struct

import pytest
from shuffle_files import flip_byte, report, run

from bench.spark_driver import MANAGER, QUICK_START, Driver

ROWS = 3000
PLUGIN = {"spark.shuffle.manager": MANAGER}
KRYO = {"spark.serializer": "org.apache.spark.serializer.KryoSerializer"}

# For each application: its settings, the format and the checksum that it must be found to have.
APPLICATIONS = {
    "lz4": ({"spark.io.compression.lz4.blockSize": "1m"}, "lz4", "ADLER32"),
    "zstd": (KRYO | {"spark.io.compression.codec": "zstd"}, "zstd", "ADLER32"),
    "snappy": (
        {"spark.io.compression.codec": "snappy", "spark.shuffle.checksum.algorithm": "CRC32"},
        "snappy",
        "CRC32",
    ),
    "lzf": (
        {"spark.io.compression.codec": "lzf", "spark.shuffle.checksum.enabled": False},
        "lzf",
        None,
    ),
    "none": (KRYO | {"spark.shuffle.compress": False}, "none", "ADLER32"),
    "plugin": (KRYO | PLUGIN, "frames", "ADLER32"),
}


@pytest.fixture(scope="module")
def directories(spark_version, faro_jar, tmp_path_factory):
    """Return a folder with a copy of each application's directories.

    Shuffle 0 is of SQL rows and shuffle 1 of an RDD.
    """
    folder = tmp_path_factory.mktemp("spark")
    copies = tmp_path_factory.mktemp("copies")
    with Driver(spark_version, folder, java_options=QUICK_START) as driver:
        for name, (settings, _, _) in APPLICATIONS.items():
            disks = ",".join(str(folder / name / f"disk{i}") for i in range(3))
            session = driver.start(
                {"spark.master": "local[2]", "spark.local.dir": disks} | settings
            )
            query = session.sql(f"SELECT /*+ REPARTITION(5, id) */ id FROM range(0, {ROWS}, 1, 4)")
            assert query.collectAsList().size() == ROWS
            rdd = session.range(0, ROWS, 1, 4).javaRDD().repartition(5)
            assert rdd.count() == ROWS
            for directory in (folder / name).glob("*/blockmgr-*"):
                shutil.copytree(directory, copies / name / directory.parent.name / directory.name)
    return copies


def map_outputs(folder, shuffle):
    return sorted(folder.glob(f"*/*/*/shuffle_{shuffle}_*.data"))


@pytest.mark.parametrize("name", APPLICATIONS)
def test_each_application(faro, directories, name):
    folder = directories / name
    shuffles = report(faro, "inspect", folder)["shuffles"]
    found = [(s["format"], s["checksum"], s["maps"], s["partitions"]) for s in shuffles]
    assert found == [(*APPLICATIONS[name][1:], 4, 5)] * 2
    assert report(faro, "verify", folder)["sound_maps"] == 8

    rows = [report(faro, "cat", folder, path.name)["records"] for path in map_outputs(folder, 0)]
    ids = [struct.unpack("<2q", bytes.fromhex(row["hex"]))[1] for part in rows for row in part]
    assert sorted(ids) == list(range(ROWS))
    assert not report(faro, "cat", folder, map_outputs(folder, 1)[0].name)["length_prefixed"]


def test_bare_records_decode_to_what_spark_serialized(faro, directories):
    for path in map_outputs(directories / "none", 1):
        for name in ("plugin", "zstd"):
            assert (
                run(faro, "cat", directories / name, path.name, "--raw").stdout == path.read_bytes()
            )


def test_all_applications_at_once(faro, directories):
    assert report(faro, "verify", directories)["sound_maps"] == 8 * len(APPLICATIONS)


@pytest.mark.parametrize("shuffle", [0, 1])
def test_frames_show_damage_without_a_checksum_file(faro, directories, tmp_path, shuffle):
    shutil.copytree(directories / "plugin", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*/*/*/*.checksum.*"):
        path.unlink()
    flip_byte(map_outputs(tmp_path, shuffle)[0], 0)
    (fault,) = report(faro, "verify", tmp_path, code=1)["faults"]
    assert (fault["shuffle_id"], fault["partition"]) == (shuffle, 0)
