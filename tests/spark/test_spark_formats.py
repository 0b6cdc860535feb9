"""Without the plugin: the library reads what stock Spark writes, and writes what it reads."""

import subprocess

import pytest
from spark_application import orders

PARTITIONS = 3
WRITABLE = ["lz4", "zstd", "none"]
CHECKSUMS = ["ADLER32", "CRC32", "CRC32C"]


def rewrite(spark, build_dir, query, codec, checksum, bypass_threshold):
    """Return each partition's rows and digest, as Faro's reader sees them."""
    maps = [status.mapId() for status in spark.map_statuses(query)]
    arguments = [*spark.directories(), codec, checksum, spark.shuffle_id(query), PARTITIONS]
    command = [build_dir / "tests/spark/rewrite_shuffle", *arguments, bypass_threshold, *maps]
    output = subprocess.check_output(list(map(str, command)), text=True)
    return [list(map(int, line.split())) for line in output.splitlines()]


def assert_spark_accepts_checksums(spark, query, checksum):
    helper = spark.jvm.org.apache.spark.network.shuffle.checksum.ShuffleChecksumHelper
    for path in spark.shuffle_files(query, f".checksum.{checksum}"):
        _, shuffle, map_id, _ = path.name.split("_")
        for partition in range(PARTITIONS):
            block = spark.jvm.org.apache.spark.storage.ShuffleBlockId(
                int(shuffle), int(map_id), partition
            )
            stored = int.from_bytes(path.read_bytes()[8 * partition :][:8])
            data = spark.services.localBlock(block)
            file = spark.jvm.java.io.File(str(path))
            cause = helper.diagnoseCorruption(checksum, file, partition, data, stored)
            assert cause.name() == "CHECKSUM_VERIFY_PASS"


@pytest.mark.parametrize(
    ("codec", "checksum"),
    [(codec, checksum) for codec in WRITABLE for checksum in CHECKSUMS]
    + [("snappy", "ADLER32"), ("lzf", "CRC32")],
)
def test_both_directions(start, build_dir, spark_version, codec, checksum):
    if checksum == "CRC32C" and spark_version < "4":
        pytest.skip("CRC32C came with Spark 4")
    settings = {"spark.shuffle.manager": "sort", "spark.shuffle.checksum.algorithm": checksum}
    if codec == "none":
        settings["spark.shuffle.compress"] = False
    else:
        settings["spark.io.compression.codec"] = codec
    spark = start(settings)
    written = spark.run(orders(80_000, PARTITIONS))
    expected = [partition[:2] for partition in written.partitions]

    for bypass_threshold in (200, 0):  # Each of Faro's writers.
        times = [path.stat().st_mtime_ns for path in spark.shuffle_files(written.query)]
        assert (
            rewrite(spark, build_dir, written.query, codec, checksum, bypass_threshold) == expected
        )
        if codec not in WRITABLE:
            return
        files = spark.shuffle_files(written.query)
        assert len(files) == 3 * 4
        assert min(path.stat().st_mtime_ns for path in files) > max(times)
        read = spark.run(written.query)
        assert read.partitions == written.partitions
        assert read.tasks["ShuffleMapTask"] == 0
        assert_spark_accepts_checksums(spark, written.query, checksum)
