"""Spark's own client, and real executors, against the service. One driver JVM serves them all."""

import contextlib
import os
import signal
import struct
import zlib
from pathlib import Path

import pytest
from py4j.protocol import Py4JJavaError
from wire_client import wait_until

from bench import faro_service, spark_driver
from bench.faro_service import block_path, write_map_output

# Long enough that its Base64, which is the SASL password, has a line break in it.
SECRET = "0123456789abcdef" * 4 + "é"

DATA_FILES = "tmp/**/shuffle_*.data"
ROWS, KEYS, MAPS = 200_000, 50, 8
QUERY = f"""
    SELECT key, sum(id) FROM (
        SELECT /*+ REPARTITION(key) */ id % {KEYS} AS key, id FROM range(0, {ROWS}, 1, {MAPS})
    ) GROUP BY key"""
SUMS = {key: sum(range(key, ROWS, KEYS)) for key in range(KEYS)}


@pytest.fixture(scope="session")
def service_driver(spark_version, tmp_path_factory):
    sources = [*faro_service.HARNESS.glob("*.java"), *spark_driver.HARNESS.glob("*.java")]
    classes = spark_driver.compile_java(spark_version, sources)
    folder = tmp_path_factory.mktemp(f"service-spark-{spark_version}")
    with spark_driver.Driver(spark_version, folder, [classes], spark_driver.QUICK_START) as driver:
        yield driver


def sparks_client(driver, service, secret, settings=None):
    settings = {"spark.shuffle.io.maxRetries": "0"} | (settings or {})
    return contextlib.closing(driver.jvm.faro.service.Fetcher(service.port, secret, settings))


@pytest.mark.parametrize("old_protocol", ["false", "true"])
def test_each_call_of_sparks_client(service_driver, serve, old_protocol):
    service = serve(secret=SECRET)
    directories = [service.root / "blockmgr-a", service.root / "blockmgr-b"]
    blocks = [b"small", b"", os.urandom(300_000)]
    for map_id in range(3):
        write_map_output(directories, 0, map_id, blocks)
    sums = [zlib.crc32(block) for block in blocks]
    block_path(directories, "shuffle_0_1_0.checksum.CRC32").write_bytes(struct.pack(">3q", *sums))

    settings = {"spark.shuffle.useOldFetchProtocol": old_protocol}
    with sparks_client(service_driver, service, SECRET, settings) as client:
        client.register([str(directory) for directory in directories])
        assert client.reduce(0, 3, 3, 1, 2, True) == 3 * sum(sums)
        assert [Path(directory) for directory in client.directories()] == directories
        assert client.diagnose(0, 1, 2, sums[2], "CRC32") == "CHECKSUM_VERIFY_PASS"
        assert client.diagnose(0, 1, 2, 0, "CRC32") == "NETWORK_ISSUE"
        assert client.remove(["shuffle_0_2_0.index", "shuffle_0_2_0.data", "rdd_0_0"]) == 2
        with pytest.raises(Py4JJavaError, match=r"shuffle_0_2_0\.index: No such file"):
            client.reduce(0, 3, 1, 1, 1, True)


@pytest.mark.parametrize(
    ("secret", "setting", "reason"),
    [
        (None, None, "requires authentication"),
        ("a guess", None, "the secret is wrong"),
        (SECRET, "spark.authenticate.enableSaslEncryption", "asks for encryption by SASL"),
        (SECRET, "spark.network.crypto.enabled", "asks for encryption (spark.network.crypto"),
    ],
    ids=["no secret", "wrong secret", "SASL encryption", "auth engine"],
)
def test_sparks_client_is_turned_away(service_driver, serve, secret, setting, reason):
    service = serve(secret=SECRET)
    settings = {setting: "true"} if setting else {}
    with (
        sparks_client(service_driver, service, secret, settings) as client,
        pytest.raises(Py4JJavaError),
    ):
        client.register([str(service.root)])
    assert reason in service.log.read_text()
    assert service.metric("registered_executors") == 0


def executors_of(driver):
    """The ids of the driver's child processes that are executors."""
    lists = Path(f"/proc/{driver.pid}/task").glob("*/children")
    children = []
    for path in lists:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            children += path.read_text().split()
    return [
        int(pid) for pid in children if b"Executor" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]


def sums_of(query):
    return {row.getLong(0): row.getLong(1) for row in query.collectAsList()}


@pytest.mark.parametrize("flavour", ["stock", "plugin with authentication"])
def test_a_job_outlives_its_executor_and_the_service(service_driver, serve, faro_jar, flavour):
    driver, stock = service_driver, flavour == "stock"
    secret = None if stock else SECRET[:-1]
    service = serve(f"--local-dir={driver.folder / 'tmp'}", secret=secret)
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.executor.extraJavaOptions": " ".join(spark_driver.QUICK_START),
        "spark.executor.extraClassPath": faro_jar,
        "spark.shuffle.service.enabled": True,
        "spark.shuffle.service.port": service.port,
        "spark.shuffle.service.fetch.rdd.enabled": True,
        "spark.storage.localDiskByExecutors.cacheSize": 0,
        "spark.sql.shuffle.partitions": 8,
        "spark.locality.wait": 0,
    }
    if not stock:
        settings |= {
            "spark.shuffle.manager": spark_driver.MANAGER,
            "spark.authenticate": True,
            "spark.authenticate.secret": secret,
            "spark.network.maxRemoteBlockSizeFetchToMem": "1k",
        }
    earlier_files = set(driver.folder.glob(DATA_FILES))
    session = driver.start(settings)
    try:
        wait_until(lambda: service.metric("registered_executors") == 2, 300)
        tally = spark_driver.Tally(driver, session)
        query = session.sql(QUERY)
        assert sums_of(query) == SUMS
        tasks = tally.tasks()
        assert tasks["ShuffleMapTask"] == MAPS
        assert tasks["remoteBytesRead"] == service.metric("shuffle_bytes_served_total") > 0
        assert (tasks["remoteBytesReadToDisk"] > 0) != stock
        files = set(driver.folder.glob(DATA_FILES)) - earlier_files
        assert {path.read_bytes().startswith(b"LZ4Block") for path in files} == {stock}

        context = driver.jvm.org.apache.spark.api.java.JavaSparkContext(session.sparkContext())
        cached = context.parallelize(list(range(1000)), 8)
        cached.persist(driver.jvm.org.apache.spark.api.java.StorageLevels.DISK_ONLY).count()

        # Both go, so that everything that is read from here on comes through the service.
        for pid in executors_of(driver):
            os.kill(pid, signal.SIGKILL)
        service.kill()
        service.start()
        wait_until(lambda: service.metric("registered_executors") > 2, 300)
        tally.tasks()
        assert sums_of(query) == SUMS
        again = tally.tasks()
        assert again["ShuffleMapTask"] == again["FetchFailed"] == 0
        assert again["remoteBytesRead"] == tasks["bytesWritten"]

        served = service.metric("shuffle_blocks_served_total")
        assert cached.count() == 1000
        assert service.metric("shuffle_blocks_served_total") == served + 8
        cached.unpersist(True)
        assert service.metric("shuffle_files_removed_total") == 8
        assert service.metric("shuffle_fetch_failures_total") == 0
    finally:
        driver.stop()
