"""Memory, descriptors and disk: limits hold, and no way of ending a task leaks any of them."""

import shutil

import pytest
from py4j.protocol import Py4JJavaError
from spark_application import orders

MB = 1 << 20
SCRATCH = MB // 4  # An encoder may grow its scratch when the budget is already full.

# 64 bytes a row that no codec can shrink.
NOISE = "SELECT id, unhex(sha2(string(id), 512)) AS noise FROM range(0, {rows}, 1, {maps})"


def noise(rows, partitions=3, maps=2, where="true"):
    table = NOISE.format(rows=rows, maps=maps)
    return f"SELECT /*+ REPARTITION({partitions}, id) */ * FROM ({table}) WHERE {where}"


def with_mischief(when):
    """Two maps of 100,000 rows, in which each kind of mischief strikes at the given rows."""
    calls = " AND ".join(f"mischief('{kind}', {rows})" for kind, rows in when.items())
    table = f"{NOISE.format(rows=200_000, maps=2)} WHERE {calls}"
    return f"SELECT /*+ REPARTITION(3, id) */ * FROM ({table})"


def after_a_spill(kind):
    return with_mischief({"squeeze": "id % 100000 = 50000", kind: "id % 100000 = 90000"})


@pytest.mark.parametrize("kind", ["squeeze", "squeeze from another thread"])
def test_spills_when_another_operator_needs_the_memory(spark, kind):
    ours, sparks = spark.run_both(with_mischief({kind: "id % 30000 = 29999"}))
    assert ours.faro["spills"] == 6
    assert ours.tasks["diskBytesSpilled"] > 64 * 150_000
    assert ours.partitions == sparks.partitions
    spark.assert_nothing_leaked()


@pytest.mark.parametrize("kind", ["exception", "error", "kill"])
def test_a_map_that_dies_after_spilling_leaks_nothing(spark, kind):
    before = spark.metrics()
    with pytest.raises(Py4JJavaError, match="mischief"):
        spark.run(after_a_spill(kind))
    spark.assert_nothing_leaked()
    assert (spark.metrics() - before)["spills"] > 0


def test_a_reducer_that_fails_leaks_nothing(spark):
    where = "mischief('exception', spark_partition_id() >= 0)"
    with pytest.raises(Py4JJavaError, match="mischief"):
        spark.run(noise(50_000, where=where))
    spark.assert_nothing_leaked()


def test_an_abandoned_reader_leaks_nothing(spark):
    query = spark.sql(noise(100_000))
    assert spark.jvm.faro.harness.Rows.take(query, 5) == 5
    spark.assert_nothing_leaked()
    assert spark.exchange(query).metrics().apply("recordsRead").value() == 5


def test_a_spill_that_a_cleaner_removed_does_no_harm(spark):
    run = spark.run(after_a_spill("remove spills"))
    assert run.partitions == spark.run(noise(200_000)).partitions


def test_directories_that_a_cleaner_removed_are_made_again(start):
    spark = start(fresh=True)
    expected = spark.run(noise(200_000)).partitions
    for directory in spark.directories():
        shutil.rmtree(directory)
    assert spark.run(after_a_spill("squeeze from another thread")).partitions == expected


def test_writers_share_a_quarter_of_the_containers_overhead(start):
    spark = start({"spark.executor.memoryOverhead": "64m"})
    ours, sparks = spark.run_both(noise(400_000))
    assert 4 * MB < ours.tasks["peakMemory"] <= 8 * MB + SCRATCH
    assert ours.tasks["diskBytesSpilled"] > 0
    assert ours.partitions == sparks.partitions


@pytest.mark.parametrize("partitions", [3, 10_000, 100_000])
def test_progress_on_a_grant_of_four_megabytes(start, partitions):
    pool = {"spark.memory.offHeap.enabled": True, "spark.memory.offHeap.size": "4m"}
    spark = start(pool | {"spark.master": "local[1]", "spark.faro.memory": "256m"})
    expected = spark.run(NOISE.format(rows=200_000, maps=1))
    with spark.setting({"spark.sql.shuffle.partitions": partitions}):
        run = spark.run(noise(200_000, maps=1).replace("(3, id)", "(id)"))
    assert run.rows == expected.rows
    assert run.faro["spills"] > 0
    assert run.tasks["peakMemory"] <= 4 * MB + SCRATCH + 160 * partitions
    spark.assert_nothing_leaked()


def test_the_disk_limit_holds_and_space_comes_back(start):
    spark = start({"spark.faro.diskLimit": "10m"})
    first = spark.run(noise(100_000))
    refused = spark.sql(noise(100_000, maps=1))
    with pytest.raises(Py4JJavaError, match=r"Faro: .*disk limit"):
        spark.run(refused)
    spark.assert_nothing_leaked()
    assert sum(path.stat().st_size for path in spark.files("*.data")) == first.faro["storedBytes"]

    spark.remove_shuffle(first.query)
    assert spark.files() == []
    assert spark.run(noise(100_000, maps=1)).rows == first.rows


def test_a_full_disk_is_named_and_spills_go_to_the_other(start, mount):
    small, large = mount("size=256k"), mount("size=256m")
    settings = {"spark.master": "local[1, 30]", "spark.faro.memory": "2m"}
    spark = start(settings | {"spark.local.dir": f"{small},{large}"}, fresh=True)
    run = spark.run(noise(100_000, maps=2))
    assert run.rows == spark.run(NOISE.format(rows=100_000, maps=1)).rows
    assert run.tasks["diskBytesSpilled"] > 0
    # Only a data file has to be where its name hashes to, and a retry has another name.
    failures = [line for line in spark.log().splitlines() if "Lost task" in line]
    assert failures
    assert all(str(small) in line and ".data" in line for line in failures)
    spark.assert_nothing_leaked()


def test_no_plain_text_reaches_the_disk_under_encryption(start):
    def plain_text_on_disk(spark):
        assert spark.run(orders(20_000, 3)).rows[0] == 20_000
        return any(b"returned" in path.read_bytes() for path in spark.files())

    assert plain_text_on_disk(start(fresh=True))
    spark = start({"spark.io.encryption.enabled": True, "spark.shuffle.compress": False})
    assert not plain_text_on_disk(spark)
    assert +spark.metrics() == {"shufflesLeft": 1}
    assert spark.log().count("because spark.io.encryption.enabled is true") == 1


def test_push_based_shuffles_stay_with_spark(start):
    spark = start({"spark.shuffle.push.enabled": True})
    assert spark.run(orders(100, 3)).faro == {"shufflesLeft": 1}
    assert spark.log().count("because spark.shuffle.push.enabled is true") == 1
