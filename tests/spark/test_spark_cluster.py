"""Executors in JVMs of their own, on two loopback addresses that Spark takes for two hosts."""

import re

import pytest
from spark_application import orders, wait_until

from bench.spark_driver import QUICK_START
from scripts import locations

WORKERS = {"127.0.0.1": 2, "127.0.0.2": 1}  # Host and cores, at one core for each executor.

FETCH_LOGGING = """
logger.fetch.name = org.apache.spark.storage.ShuffleBlockFetcherIterator
logger.fetch.level = info
"""


@pytest.fixture(scope="module")
def cluster(driver, test_classes, spark_version):
    """The settings of an application on the cluster."""
    with (driver.home / "conf/log4j2.properties").open("a") as logging:
        logging.write(FETCH_LOGGING)
    standalone = driver.jvm.faro.test.Standalone()
    for host, cores in WORKERS.items():
        standalone.addWorker(host, cores, str(driver.folder / "work" / host))
    # From Spark 4 on, executors get the jar as --jars would send it, and in no other way.
    by_jars = spark_version >= "4"
    yield {
        "spark.master": standalone.url(),
        "spark.executor.cores": 1,
        "spark.executor.memory": "600m",
        "spark.executor.extraJavaOptions": " ".join(QUICK_START),
        "spark.executor.extraClassPath": test_classes if by_jars else driver.class_path,
        "spark.jars": locations.JAR if by_jars else "",
        "spark.locality.wait": 0,
        "spark.shuffle.io.maxRetries": 0,
    }
    driver.stop()
    standalone.close()


def executors(spark):
    ids = spark.context.getExecutorIds().mkString(",")
    return set(ids.split(",")) - {""}


def holders(spark, query):
    return {status.location().executorId() for status in spark.map_statuses(query)}


def executor_logs(spark):
    logs = spark.driver.folder.glob(f"work/*/{spark.context.applicationId()}/*/stderr")
    return [log.read_text() for log in logs]


def unshuffled(spark, rows):
    return spark.run(orders(rows)).rows


@pytest.fixture
def spark(start, cluster):
    spark = start(
        cluster
        | {
            "spark.network.maxRemoteBlockSizeFetchToMem": "300k",
            "spark.speculation": True,
            "spark.speculation.quantile": 0.75,
            "spark.speculation.minTaskRuntime": "3s",
            "spark.speculation.efficiency.enabled": False,
            "spark.decommission.enabled": True,
            "spark.storage.decommission.enabled": True,
            "spark.storage.decommission.shuffleBlocks.enabled": True,
            "spark.storage.decommission.replicationReattemptInterval": "200ms",
        }
    )
    wait_until(lambda: len(executors(spark)) == 3)
    return spark


def test_remote_and_host_local_fetch(spark):
    expected = unshuffled(spark, 10_000)
    run = spark.run(orders(10_000, 12))
    assert run.rows == expected
    assert run.faro["shufflesTaken"] == 1
    assert run.tasks["remoteBytesRead"] > 0 == run.tasks["remoteBytesReadToDisk"]
    logs = executor_logs(spark)
    assert any(re.search(r"and [1-9]\d* \([^)]*\) host-local", log) for log in logs)
    started = [re.findall(r"Faro \S+ is loaded, with \w+ kernels", log) for log in logs]
    assert list(map(len, started)) == [1, 1, 1]


def test_batch_fetch_to_disk(spark):
    with spark.setting({"spark.sql.shuffle.partitions": 300}):
        run = spark.run(f"SELECT /*+ REPARTITION(id) */ * FROM ({orders(200_000)})")
    assert run.rows == unshuffled(spark, 200_000)
    assert run.tasks["blocksFetched"] < 100
    assert run.tasks["remoteBytesReadToDisk"] > 0


def test_finished_shuffles_are_cleaned_up(spark):
    run = spark.run(orders(1000, 3))
    assert len(spark.shuffle_files(run.query)) >= 3 * 4
    spark.remove_shuffle(run.query)
    assert spark.shuffle_files(run.query) == []


def test_damage_heals_for_local_and_remote_readers(spark):
    sound = spark.run(orders(20_000, 6))
    path = spark.shuffle_files(sound.query, ".data")[0]
    path.write_bytes(path.read_bytes()[::-1])
    healed = spark.run(sound.query)
    assert healed.rows == sound.rows
    assert healed.tasks["FetchFailed"] > 0


def test_speculation(spark):
    slow = f"SELECT * FROM ({orders(20_000)}) WHERE mischief('straggle', id = 4000)"
    run = spark.run(f"SELECT /*+ REPARTITION(3, id) */ * FROM ({slow})")
    assert run.rows == unshuffled(spark, 20_000)
    assert run.tasks["speculative"] > 0
    wait_until(lambda: spark.leftovers() == [])


def test_a_lost_executor_retries_a_round_robin_repartition(spark):
    first = f"SELECT /*+ REPARTITION(6) */ * FROM ({orders(20_000)})"
    halting = f"SELECT * FROM ({first}) WHERE mischief('halt', spark_partition_id() = 5)"
    before = executors(spark)
    run = spark.run(f"SELECT /*+ REPARTITION(4) */ * FROM ({halting})")
    assert run.rows == unshuffled(spark, 20_000)
    assert before - executors(spark)
    assert run.tasks["ExecutorLostFailure"] > 0
    assert run.tasks["ShuffleMapTask"] > 4 + 6 + 1


def test_decommissioning_migrates_map_outputs(spark):
    first = spark.run(orders(20_000, 4))
    leaving = min(holders(spark, first.query))
    why = spark.jvm.org.apache.spark.scheduler.ExecutorDecommissionInfo(
        "test", spark.jvm.scala.Option.empty()
    )
    assert spark.context.schedulerBackend().decommissionExecutor(leaving, why, True, False)
    wait_until(lambda: leaving not in executors(spark))
    again = spark.run(first.query)
    assert again.rows == first.rows
    assert again.tasks["ShuffleMapTask"] == 0


def test_sparks_shuffle_service_outlives_dynamic_executors(start, cluster, driver):
    service = driver.jvm.faro.test.LoopbackService(list(WORKERS))
    settings = {
        "spark.shuffle.service.enabled": True,
        "spark.shuffle.service.port": service.port(),
        "spark.shuffle.service.removeShuffle": True,
        "spark.shuffle.readHostLocalDisk": False,
        "spark.dynamicAllocation.enabled": True,
        "spark.dynamicAllocation.shuffleTracking.enabled": False,
        "spark.dynamicAllocation.maxExecutors": 1,
        "spark.dynamicAllocation.executorIdleTimeout": "2s",
    }
    spark = start(cluster | settings, fresh=True)
    first = spark.run(orders(20_000, 4))
    wait_until(lambda: not executors(spark))
    served = service.bytesServed()
    again = spark.run(first.query)
    assert first.faro["shufflesTaken"] == 1
    assert again.rows == first.rows
    assert again.tasks["ShuffleMapTask"] == 0
    assert service.bytesServed() - served == first.tasks["bytesWritten"]
    assert all(path.stat().st_mode & 0o004 for path in spark.shuffle_files(first.query))
    spark.remove_shuffle(first.query)
    wait_until(lambda: spark.shuffle_files(first.query, ".data") == [])
    driver.stop()
    service.close()
